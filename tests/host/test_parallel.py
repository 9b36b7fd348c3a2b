"""Host files that are rewritten in several processes come out as from one."""

import cu2cl
from cu2cl.output import host_text

FILES = {
    "in/launch.cuh": "#define ON_ONE <<<1, 1>>>\n",
    "in/main.cu": '#include "launch.cuh"\n__global__ void k() {}\nint main() { k ON_ONE(); }\n',
    "in/events.cu": "#include <cuComplex.h>\nvoid f(cudaEvent_t *e) { cudaEventCreate(e); }\n",
}


def test_batches_give_the_same_output(cuda, monkeypatch):
    monkeypatch.setattr(host_text, "_BATCH_BYTES", 1)
    cuda.write(FILES)
    outputs = []
    for jobs in (1, 2):
        out = cu2cl.translate(cuda.folder / "in", cuda.folder / f"out{jobs}", jobs=jobs).output
        outputs.append({p.relative_to(out): p.read_bytes() for p in out.rglob("*") if p.is_file()})
    assert outputs[0] == outputs[1]
    assert "ON_ONE, k()" in (out / "main.cpp").read_text()
    assert "cu2clEventCreate(e)" in (out / "events.cpp").read_text()
