"""A launch is compared by what its handles lead to, and never by the handles themselves."""

import pytest

import cu2cl

SOURCE = """
struct Handles { cudaTextureObject_t in, gone; cudaSurfaceObject_t out; };
texture<float> gain;
__global__ void shift(Handles h) {
    int x = threadIdx.x;
    surf1Dwrite(tex1D<float>(h.in, x + 1.25f) * tex1Dfetch(gain, 0), h.out, 4 * x);
}
int main() {
    const float texels[] = {1, 2, 3, 4};
    cudaResourceDesc in = {}, out = {};
    cudaMallocArray(&in.res.array.array, &gain.channelDesc, 4);
    cudaMallocArray(&out.res.array.array, &gain.channelDesc, 4, 0, cudaArraySurfaceLoadStore);
    cudaMemcpyToArray(in.res.array.array, 0, 0, texels, sizeof texels, cudaMemcpyHostToDevice);
    cudaTextureDesc how = {{cudaAddressModeBorder}, cudaFilterModeLinear};
    Handles h;
    cudaCreateTextureObject(&h.gone, &in, &how, nullptr);
    cudaDestroyTextureObject(h.gone);
    cudaCreateTextureObject(&h.in, &in, &how, nullptr);
    cudaCreateSurfaceObject(&h.out, &out);
    cudaBindTexture(nullptr, gain, upload<float>({3}));
    shift<<<1, 4>>>(h);
    return cudaDeviceSynchronize();
}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "old", "new", "kind", "element"),
    [
        ("main.cl", "1.25f", "1.5f", "kernel", "(the texture in word 2 of h).texels[0]"),
        (
            "main.cpp",
            "ModeBorder",
            "ModeClamp",
            "input",
            "(the texture in word 0 of h).addressMode[0]",
        ),
    ],
    ids=["kernel", "host"],
)
def test_a_fault_that_only_a_surface_shows_is_pinned(program, name, old, new, kind, element):
    result = program.write(SOURCE).verify(translated=program.edit(name, old, new))
    assert result.verdict is cu2cl.Verdict.DIFFER, result
    assert [(found.kind, found.element) for found in result.differences] == [(kind, element)]
