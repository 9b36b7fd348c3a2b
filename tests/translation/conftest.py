"""Runs a kernel's body on the OpenCL device, so that a test need only give the device code."""

from dataclasses import dataclass

import pytest

_PROGRAM = """\
#include <cstdint>
#include <cstdio>
{code}
__global__ void test(long long *out, int *in) {{
    int t = threadIdx.x;
{body}
}}
int main() {{
    int values[256], *in;
    long long results[{threads}], *out;
    for (int i = 0; i < 256; i++) values[i] = 3 * i + 1;
    cudaMalloc(&in, sizeof values);
    cudaMalloc(&out, sizeof results);
    cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
    cudaMemset(out, 0, sizeof results);
    test<<<1, {threads}, 1024>>>(out, in);
    cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
    for (long long result : results) printf("%lld ", result);
}}
"""


@dataclass
class Kernel:
    """In the body, `t` is the thread, `in[i]` is 3 * i + 1 and `out` starts as zeros."""

    cuda: object

    @staticmethod
    def source(code, body, threads=8):
        return _PROGRAM.format(code=code, body=body, threads=threads)

    def run(self, code, body, threads=8):
        """What the kernel leaves in `out`. The translation must have had nothing to warn of."""
        result = self.cuda.run(self.source(code, body, threads))
        assert (result.returncode, result.stderr) == (0, ""), result.stderr
        return [int(word) for word in result.stdout.split()]

    def translate(self, code, body):
        return self.cuda.translate(self.source(code, body))


@pytest.fixture
def kernel(cuda):
    return Kernel(cuda)
