"""Programs that use the device's heap, whose addresses differ from run to run."""

from cu2cl import Verdict

SOURCE = """
    __global__ void scratch(int *x) {
        int *own = new int[2]{(int)threadIdx.x, 7};
        x[threadIdx.x] = own[0] * own[1];
        delete[] own;
    }
    __global__ void keep(int **p, size_t *number) { *number = (size_t)(*p = new int(42)); }
    __global__ void read(int **p, int *x) { *x = **p + 1; }
    int main(int argc, char **) {
        int *x = upload(std::vector<int>(8)), **p = upload<int *>({nullptr});
        scratch<<<1, 8>>>(x);
        keep<<<1, 1>>>(p, upload<size_t>({0}));
        read<<<1, 1>>>(p, x);
        if (argc == 1) printf("read %d\\n", fetch(x));
    }"""


def test_addresses_in_the_heap_are_no_difference_but_call_for_results(program):
    assert program.write(SOURCE).verify().verdict is Verdict.MATCH
    assert program.verify("silent").verdict is Verdict.UNCHECKED


def test_a_wrong_kernel_that_allocates_is_caught(program):
    output = program.write(SOURCE).edit("main.cl", "own[0] * own[1]", "own[0] + own[1]")
    found = program.verify(translated=output).differences[0]
    assert (found.kind, found.kernel, found.element) == ("kernel", "scratch", "x[0]")
