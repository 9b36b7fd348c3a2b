"""Faults planted in a translation are caught, and pinned to where they are."""

import shutil
from pathlib import Path

import pytest

import cu2cl

SOURCE = Path(__file__).with_name("faulty.cu")

# The text that changes, and the kernel, launch and element that are then the first to differ.
KERNEL_FAULTS = {
    "index": ("in[i + 1]", "in[i]", "smooth", 1, "out[1]"),
    "constant_index": ("weights[2]", "weights[0]", "smooth", 1, "out[1]"),
    "operator": ("in[i] + weights", "in[i] - weights", "smooth", 1, "out[1]"),
    "last_element_missed": ("i >= n - 1", "i >= n - 2", "smooth", 1, "out[190]"),
    "one_element_too_many": ("i >= n - 1", "i >= n", "smooth", 1, "out[191]"),
    "loop_ends_early": ("step_ > 0", "step_ > 1", "reduce", 1, "sums[0]"),
    "shared_type": ("__local float", "__local int", "reduce", 1, "sums[0]"),
    "wrong_id": ("sums[(uint)get_group_id(0)]", "sums[0]", "reduce", 1, "sums[0]"),
    "missing_barrier": (
        "step_];\n        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
        "step_];",
        *("reduce", 1, "sums[0]"),
    ),
    "constant_in_helper": ("9.81", "9.8", "attract", 1, "bodies[0].mass"),
    "double_as_float": ("double force", "float force", "attract", 1, "bodies[0].mass"),
    "small_constant": ("0.25f", "0.25001f", "attract", 1, "bodies[0].y"),
    "function": ("sqrt(", "rsqrt(", "attract", 1, "bodies[0].y"),
    "member": ("b->mass, b->x", "b->mass, b->y", "attract", 1, "bodies[0].mass"),
    "comparison": ("kind <= 2", "kind < 2", "attract", 1, "bodies[2].kind"),
    "signedness": ("unsigned mixed", "int mixed", "scramble", 1, "words["),
    "shift": ("cu2cl_shr(mixed", "cu2cl_shl(mixed", "scramble", 1, "words[0]"),
    "bit_mask": ("0x7f", "0x7e", "scramble", 1, "bytes[0]"),
    "atomic": ("atomic_add", "atomic_max", "scramble", 1, "tally"),
    "behind_two_pointers": ("seen++", "seen++ % 2", "walk", 1, "head[0].next[0].next[0].value"),
    "narrow_type": ("long wide", "int wide", "walk", 1, "table.totals[0]"),
    "stored_pointer": ("int seen = 0;", "int seen = 0; head->next = 0;", "walk", 1, "head[0].next"),
    "dimension": ("get_local_id(1)", "get_local_id(2)", "transpose<int>", 1, "out[1]"),
    "stride": ("column * rows + row", "column + row * 16", "transpose<int>", 1, "out[1]"),
    "later_launch": ("round_ > 3", "round_ > 4", "age", 4, "years[0]"),
    "writes_to_an_input": (
        "out[i] =",
        "((__global float *)in)[0] = out[i] =",
        "smooth",
        1,
        "in[0]",
    ),
}

# The text that changes, and the kind of the first difference, with its kernel and element.
HOST_FAULTS = {
    "short_copy": ("values, count * sizeof(T)", "values, sizeof(T)", "input", "smooth", "in[1]"),
    "short_symbol_copy": ("sizeof taps", "8", "input", "smooth", "weights[2]"),
    "missing_memset": ("cu2clMemset(out, 0, sizeof signal);", "", "input", "reduce", "in[0]"),
    "scalar_argument": ("0.01)", "0.0101)", "input", "attract", "dt"),
    "wrong_buffer": ("reduce(out,", "reduce(in,", "input", "reduce", "in[0]"),
    "offset_pointer": ("age(ages,", "age(ages + 1,", "input", "age", "years"),
    "struct_argument": ("nullptr, 6}", "nullptr, 5}", "input", "walk", "table.count"),
    "linked_data": ("10 * i}", "10 * i + !i}", "input", "walk", "head[0].next[0].next[0].value"),
    "grid": ("cu2clLaunch(2, dim3", "cu2clLaunch(1, dim3", "input", "transpose<int>", None),
    "launch_dropped": ("round <= 5", "round <= 4", "launches", "age", None),
    "copy_back": ("sums + 2", "sums + 1", "stdout", None, None),
    "status": ("return 0;", "return 4;", "status", None, None),
}


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    output = tmp_path_factory.mktemp("faults") / "out"
    assert cu2cl.translate(SOURCE, output).status == 0
    return output


@pytest.fixture
def plant(pristine, tmp_path):
    def verify_with(name, old, new, **options):
        output = shutil.copytree(pristine, tmp_path / "out")
        text = (output / name).read_text()
        assert text.count(old) == 1
        (output / name).write_text(text.replace(old, new))
        return cu2cl.verify(SOURCE, translated=output, reference="cpu", device="cpu", **options)

    return verify_with


def test_an_edit_that_changes_no_result_matches(plant):
    result = plant("faulty.cl", "step_ /= 2", "step_ >>= 1")
    assert (result.verdict, result.notes) == (cu2cl.Verdict.MATCH, ())
    assert result.reason == "compared 1 line of output and 11 launches of 7 kernels"


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(name, marks=[pytest.mark.exhaustive] * (position % 2))
        for position, name in enumerate(KERNEL_FAULTS)
    ],
)
def test_a_kernel_fault_is_pinned(plant, fault):
    old, new, kernel, launch, element = KERNEL_FAULTS[fault]
    result = plant("faulty.cl", old, new)
    assert result.verdict is cu2cl.Verdict.DIFFER, result
    first = result.differences[0]
    assert (first.kind, first.kernel, first.launch) == ("kernel", kernel, launch)
    assert first.element == element or (element[-1] == "[" and first.element.startswith(element))
    # Replay is free of upstream drift, so the kernels that come after are not blamed.
    assert {found.kernel for found in result.differences} <= {kernel, None}


@pytest.mark.slow
@pytest.mark.parametrize("fault", HOST_FAULTS)
def test_a_host_fault_is_not_blamed_on_a_kernel(plant, fault):
    old, new, kind, kernel, element = HOST_FAULTS[fault]
    result = plant("faulty.cpp", old, new)
    assert result.verdict is cu2cl.Verdict.DIFFER, result
    first = result.differences[0]
    assert (first.kind, first.kernel, first.element) == (kind, kernel, element)


def test_a_kernel_that_crashes_is_named(plant):
    result = plant("faulty.cl", "years[(uint)get_local_id(0)]", "years[-(1L << 45)]")
    first = result.differences[0]
    assert (result.status, first.kind, first.kernel) == (1, "kernel", "age")
    assert "crashed" in first.message


@pytest.mark.slow
def test_a_kernel_that_hangs_is_named(plant):
    spin = "while (((volatile __global int *)years)[0] < 99) {} years["
    result = plant("faulty.cl", "years[", spin, timeout=8)
    first = result.differences[0]
    assert (result.status, first.kind, first.kernel) == (1, "kernel", "age")
    assert "did not finish" in first.message
