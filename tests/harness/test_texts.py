"""Which texts count as the same."""

import pytest

from cu2cl.harness.shown.masks import MaskChoice
from cu2cl.harness.shown.texts import TextRules, compare_texts
from cu2cl.harness.tolerance import Tolerance


def compare(one, other, *, users=(), rounded=False, properties=None):
    choice = MaskChoice.read(users, ())
    masks = choice.masks(["pthread-AMD 7", "Tesla K80"], ["main"], properties)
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
        ("max error 1.2e-07", "max error 0.000002", "residual"),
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


def test_a_users_mask_may_hide_a_whole_line():
    result = compare("a 1\nb 2\n", "debug: on\na 1\nb 3\n", users=["^debug.*"])
    assert [(d.line, d.original, d.translated) for d in result.differences] == [(2, "b 2", "b 3")]
    assert result.masked == {"^debug.*": ["debug: on"]}
    assert compare("a 1\n", "b 2\n", users=[".*"]).lines == 0
