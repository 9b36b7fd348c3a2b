// SPDX-License-Identifier: 0BSD
// cuRAND's host API. A device generator is a host generator that waits for its stream, so it checks
// the kernels that a translation runs.
#include "runtime.h"

#include "../../library/cu2cl_curand_generators.h"

curandStatus_t cu2cl_curand::fill_on_device(const Job &job, cudaStream_t stream) {
    cudaError_t error = cu2cl_ref::submit(stream, {[job](bool) { fill_on_host(job); }});
    return error ? CURAND_STATUS_LAUNCH_FAILURE : CURAND_STATUS_SUCCESS;
}
