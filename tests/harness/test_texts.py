"""Which texts count as the same."""

import time

import numpy as np
import pytest

from cu2cl.harness.shown.binaries import agreeing_type
from cu2cl.harness.shown.masks import MaskChoice
from cu2cl.harness.shown.texts import TextRules, compare_texts
from cu2cl.harness.tolerance import Tolerance


def compare(one, other, *, users=(), rounded=False, properties=None, preamble=None):
    choice = MaskChoice.read(users, ())
    masks = choice.masks(["pthread-AMD 7", "Tesla K80"], ["main"], properties, preamble)
    rules = TextRules(masks, Tolerance(), hides_timing=True, is_rounded=rounded)
    return compare_texts(one.encode(), other.encode(), rules, choice.added)


@pytest.mark.parametrize(
    ("one", "other", "mask"),
    [
        ("sum 1.00000", "sum 1.00005", None),
        ("x = 1e3, y = nan", "x = 1000.0, y = -nan", None),
        ("|  -0.000|", "|   0.000|", None),
        ("Kernel time: 1.5 (ms)", "Kernel time: 20.25 (ms)", "timing"),
        ("GPU Time in seconds:\n0.01", "GPU Time in seconds:\n3.5", "timing"),
        ("sum 4, 12.5 GB/s", "sum 4, inf GB/s", "timing"),
        ("Using Tesla K80.", "Using pthread-AMD 7.", "device"),
        ("Using NVIDIA H100 PCIe.", "Using pthread-AMD 7.", "device"),
        ("at 0x7f12a4c00000", "at 0x55d0c0a012b0", "address"),
        ("/src/main.cu:40: ok", "main.cpp:31: ok", "source"),
        ("cudaFree(p) ok", "cu2clFree(p) ok", "name"),
        ("Tesla K80  |", "pthread-AMD|", "device"),
        ("built 10:00:01", "built 10:00:07", "date"),
    ],
)
def test_same(one, other, mask):
    result = compare(one, other)
    assert result.differences == []
    assert list(result.masked) == ([mask] if mask else [])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("sum 1.000", "sum 1.001"),
        ("count 1000000", "count 1000001"),
        ("hash 18446744073709551615", "hash 18446744073709551614"),
        ("hash 0x1e5", "hash 0x1e6"),
        ("hash 12e3", "hash 120e2f"),
        ("hash 12e345", "hash 13e345"),
        pytest.param("100" * 1700, "101" * 1700, id="long integers"),
        pytest.param("1e" + "1" * 5000, "1e-" + "1" * 5000, id="long exponents"),
        ("x 1e-9", "x 5e-9"),
        ("x 1.5", "x nan"),
        ("x inf", "x -inf"),
        ("sum 4, took 3 ms", "sum 5, took 9 ms"),
        ("time steps: 100", "time steps: 101"),
        ("5 samples", "6 samples"),
        ("max error 1.2e-07", "max error 0.25"),
        ("errors: 0", "errors: 3"),
        ("checksum 0x7f12a4c000001234", "checksum 0x7f12a4c000001235"),
        ("PASS", "FAIL"),
        ("a b", "a  b"),
        ("one\ntwo", "one"),
        ("", "surprise"),
    ],
)
def test_different(one, other):
    assert len(compare(one, other).differences) == 1


def test_a_last_digit_may_differ_only_where_rounding_can_explain_it():
    assert compare("sum 1.234", "sum 1.235").differences
    assert not compare("sum 1.234", "sum 1.235", rounded=True).differences
    assert compare("sum 1.234", "sum 1.236", rounded=True).differences
    assert compare("accuracy 0.9", "accuracy 0.8", rounded=True).differences


def test_properties_are_masked_only_in_a_program_that_reads_them():
    texts = "compute capability 9.0\nresult 1", "compute capability 7.0\nresult 2"
    assert [found.line for found in compare(*texts).differences] == [1, 2]
    assert [found.line for found in compare(*texts, properties=()).differences] == [2]


def test_words_about_devices_hide_nothing_after_the_first_launch():
    texts = "shared memory: 48\nshared memory sum = 1", "shared memory: 64\nshared memory sum = 2"
    assert [found.line for found in compare(*texts, properties=(), preamble=1).differences] == [2]
    assert not compare(*texts, properties=("shared memory",), preamble=0).differences


@pytest.mark.parametrize("label", ["max error", "maxError =", "L2_norm:", "ABS DIFF"])
def test_a_residual_is_masked_only_where_rounding_can_explain_it(label):
    texts = f"{label} 1.2e-07", f"{label} 0.000092"
    assert list(compare(*texts, rounded=True).masked) == ["residual"]
    assert compare(*texts).differences


@pytest.mark.parametrize("label", ["Diffusion", "DIFFUSION", "normalized energy", "terrain"])
def test_part_of_a_word_makes_no_residual(label):
    assert compare(f"{label} 9.6e-04", f"{label} 1.5e-05", rounded=True).differences


def test_a_small_number_is_judged_by_the_size_of_its_series():
    series = "".join(f"x {n + 0.5} y {n + 1}.5e-9\n" for n in range(20))
    one = series + "x -0.000120462 y 1.5e-9"
    assert not compare(one, series + "x -0.000120522 y 1.5e-9", rounded=True).differences
    assert compare(one, series + "x -0.000120522 y 1.5e-9").differences
    assert compare(one, series + "x -0.000120462 y 1.9e-9", rounded=True).differences


def test_a_whole_number_is_a_float_only_among_fractions():
    assert compare("count 500000", "count 499999", rounded=True).differences[0].is_one_off
    series = "".join(f"{90000.5 + n}\n" for n in range(20))
    result = compare(series + "500000", series + "499999", rounded=True)
    assert (result.differences, result.has_whole_floats) == ([], True)


@pytest.mark.parametrize("unit", ["10", "ACGT", "const", "a/", " ", "1 ", "1-", "error ", "time"])
def test_a_long_line_takes_linear_time(unit):
    line, started = unit * (100_000 // len(unit)), time.process_time()
    assert compare(f"{line}.1.1 a", f"{line}.1.1 b", rounded=True, properties=()).differences
    assert time.process_time() - started < 10


def test_a_binary_file_may_hold_floats_after_any_header():
    one = np.array([1e-4, *np.linspace(1, 2, 99)], np.float32)
    other = one + np.float32(1e-7)

    def agreed(*values):
        files = (np.frombuffer(b"# data\n" + each.tobytes(), np.uint8) for each in values)
        return agreeing_type(*files, Tolerance())

    assert agreed(one, other) == "floats"
    assert agreed(one, one + np.float32(1e-4)) is None
    counts = np.arange(300, 400, dtype=np.int32)
    assert agreed(counts, counts + 256 * (counts == 319).astype(np.int32)) is None


def test_a_users_mask_may_hide_a_whole_line():
    result = compare("a 1\nb 2\n", "debug: on\na 1\nb 3\n", users=["^debug.*"])
    assert [(d.line, d.original, d.translated) for d in result.differences] == [(2, "b 2", "b 3")]
    assert result.masked == {"^debug.*": ["debug: on"]}
    assert compare("a 1\n", "b 2\n", users=[".*"]).lines == 0
