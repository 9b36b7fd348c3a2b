"""Buffers that a warp fills and then reads, with no barrier in between."""

_FILL = """
    __device__ void fill(int *to, int n) {
    #pragma unroll 2
        for (int i = threadIdx.x; i < n; i = i + blockDim.x) to[i] = i * i;
    }
"""


def _printed(cuda, body):
    result = cuda.run(f"""
        #include <cstdio>
        {_FILL}
        __global__ void test(int *a, int *out, int n) {{ int t = threadIdx.x; {body} }}
        int main() {{
            int *a, *out;
            cudaMallocManaged(&a, 32 * sizeof *a);
            cudaMallocManaged(&out, 8 * sizeof *out);
            cudaMemset(a, 0, 32 * sizeof *a);
            cudaMemset(out, 0, 8 * sizeof *out);
            test<<<1, 8>>>(a, out, 32);
            cudaDeviceSynchronize();
            for (int i = 0; i < 8; i++) printf("%d ", out[i]);
        }}
    """)
    return [int(word) for word in result.stdout.split()]


def test_threads_read_what_the_others_have_filled_in(cuda):
    body = """
        fill(a, n);
        if (t == 0) for (int i = 0; i < n; i++) out[7] += a[i];
        __syncthreads();
        int at = t;
        while (at < n) { a[at] = at; at += 8; }
        at = t;
        while (at < 4) {
            for (int j = 8 * at; j < 8 * at + 8; j = j + a[1]) out[at] += a[j];
            at += 8;
        }
    """
    assert _printed(cuda, body) == [28, 92, 156, 220, 0, 0, 0, sum(i * i for i in range(32))]


def test_threads_that_read_back_their_own_get_no_barrier(kernel):
    body = "fill(in, 32); for (int j = t; j < 32; j += 8) out[t] += in[j] + out[8];"
    assert "barrier" not in kernel.translate(_FILL, body).text("main.cl")


def test_reading_another_member_takes_no_barrier(kernel):
    body = "List *list = (List *)in; for (int i = t; i < 8; i += 8) list->items[i] = 1;"
    code = "struct List { int length, items[8]; };"
    assert "barrier" not in kernel.translate(code, body + "out[t] = list->length;").text("main.cl")
