// SPDX-License-Identifier: 0BSD
// What the parts that implement the driver API share. Private to the library.
#ifndef CU2CL_DRIVER_CALLS_H
#define CU2CL_DRIVER_CALLS_H

#include "cu2cl_driver.h"
#include "cu2cl_internal.h"

namespace cu2cl_detail {

// Both APIs number their errors alike. The driver's calls leave the runtime's last error alone.
template <class Body> cu2clDrvResult driverApi(Body body) {
    cu2clError_t last = cu2clPeekAtLastError(), error = api(body);
    cu2clGetLastError();
    if (last != cu2clSuccess) api([&] { fail(last); });
    return cu2clDrvResult(error);
}

}  // namespace cu2cl_detail

#endif
