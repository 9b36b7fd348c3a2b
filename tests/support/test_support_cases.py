"""Runs the programs in cases/, which check their own values or have their output checked here."""

import os
import re
from pathlib import Path

import pytest

_JUDGED_HERE = ("stops_", "prints_", "asserts", "statics", "count_devices", "two_devices")
SELF_CHECKING = [
    name
    for source in sorted((Path(__file__).parent / "cases").glob("*.cpp"))
    for name in re.findall(r"^CASE\((\w+)\)", source.read_text(), re.MULTILINE)
    if not name.startswith(_JUDGED_HERE)
]

needs_pocl = pytest.mark.skipif(
    "nvidia" in os.environ.get("OCL_ICD_FILENAMES", ""), reason="needs PoCL"
)


@pytest.mark.parametrize("stand_in", ["none", "coarse"])
@pytest.mark.parametrize("name", SELF_CHECKING)
def test_case(cases, name, stand_in):
    result = cases.run(name, STAND_IN=stand_in)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_static_constructors_and_destructors_launch(cases):
    result = cases.run("statics", USE_STATICS="1")
    assert (result.returncode, result.stdout, result.stderr) == (0, "42\n", "")


@needs_pocl
@pytest.mark.parametrize("devices", ["pthread pthread", "pthread basic"])
def test_two_devices(cases, devices):
    result = cases.run("two_devices", POCL_DEVICES=devices, CU2CL_DEVICE="portable")
    assert (result.returncode, result.stderr) == (0, "")


@needs_pocl
def test_two_coarse_devices_share_no_blocks(cases):
    name = "two_devices_that_are_coarse_give_small_allocations_small_blocks"
    env = {"POCL_DEVICES": "pthread pthread", "CU2CL_DEVICE": "portable", "STAND_IN": "coarse"}
    result = cases.run(name, **env)
    assert (result.returncode, result.stderr) == (0, "")


@needs_pocl
def test_callbacks_run_on_a_device_without_threads(cases):
    name = "threads_share_a_kernel_and_callbacks_keep_order"
    result = cases.run(name, POCL_DEVICES="basic", CU2CL_DEVICE="portable")
    assert (result.returncode, result.stderr) == (0, "")


@needs_pocl
def test_a_driver_need_not_be_able_to_switch_profiling(cases):
    result = cases.run("events_time_a_wait", STAND_IN="nvidia", CU2CL_PORTABLE="1")
    assert (result.returncode, result.stderr) == (0, "")


@needs_pocl
@pytest.mark.parametrize(("wish", "count"), [("Portable", 2), ("BASIC", 1), ("1", 1)])
def test_the_environment_chooses_devices(cases, wish, count):
    result = cases.run("count_devices", POCL_DEVICES="pthread basic", CU2CL_DEVICE=wish)
    assert result.stdout == f"{count}\n"


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"CU2CL_DEVICE": "abacus"}, "no usable device matches CU2CL_DEVICE=abacus. There are:"),
        ({"CU2CL_START": "late"}, "CU2CL_START is 'late', but can only be 'early'"),
        ({"CU2CL_MEMORY": "tape"}, "CU2CL_MEMORY is 'tape', but can only be 'buffers'"),
    ],
)
def test_a_program_stops_without_a_usable_device(cases, env, message):
    result = cases.run("count_devices", **env)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr


@needs_pocl
def test_a_program_stops_without_any_device(cases, tmp_path):
    result = cases.run("count_devices", OCL_ICD_VENDORS=str(tmp_path))
    assert (result.returncode, result.stdout) == (1, "")
    assert "no OpenCL device was found" in result.stderr


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("broken", r"broken\.cl did not build(?s:.*)broken\.cl:3:\d+.*no_such_name"),
        ("untranslated", r"kernel odd cannot run.*\nmain\.cu:12: error\[E203\]: too odd"),
        ("unregistered", "no CU2CL_MODULE block adds it"),
        ("missing", r"kernels\.cl has no kernel missing"),
        ("miscounted", r"has 2 parameters in kernels\.cl, but the host code passes 1"),
        ("attribute", "kernel step_ was launched with attribute 2"),
    ],
)
def test_a_kernel_that_cannot_run_ends_the_program(cases, name, message):
    result = cases.run(f"stops_{name}", STAND_IN="small", WITH_BROKEN="1")
    assert (result.returncode, result.stdout) == (1, "before\n")
    assert re.search(message, result.stderr), result.stderr


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("doubles", "kernel wide needs double precision"),
        ("threads", "512 threads per block, but .* allows 256"),
        ("shared", r"needs 200\d\d bytes of shared memory per block, but .* has 16384"),
    ],
)
def test_a_program_that_ignores_a_refused_launch_fails_at_its_end(cases, name, message):
    result = cases.run(f"stops_{name}", STAND_IN="small")
    assert (result.returncode, result.stdout) == (1, "before\nafter\n")
    assert re.search(f"{message}.*\n.*ignored a launch that failed", result.stderr), result.stderr


def test_printf_formats_as_cuda_does(cases):
    assert cases.run("prints_formats").stdout.splitlines() == [
        "plain 100%",
        "-5 4000000000 -5000000000 10000000000 -3 x 1",
        "1.000e+100 0.250000 1.5|    3.14|42   |00042",
        "global constant l own ow|   pad|(null)",
        "   0|7  |(nil) %y",
        "5 1",
        "global12345678901234567890123456789012",
    ]


def test_printf_appears_at_synchronisations_and_before_callbacks(cases):
    assert cases.run("prints_in_order").stdout.splitlines() == [
        *("host 1", "device 1", "host 2", "device 2", "host 3", "device 3", "callback")
    ]


def test_printf_counts_what_it_loses(cases):
    result = cases.run("prints_too_much")
    *flood, last = result.stdout.splitlines()
    lost = re.match(r"cu2cl: (\d+) messages from kernels were lost", result.stderr)
    assert lost
    assert len(set(flood)) + int(lost[1]) == 3000 * 256
    assert last == "device -1"


def test_a_failed_assertion_is_reported_and_lasts_until_reset(cases):
    result = cases.run("asserts")
    assert (result.returncode, result.stdout) == (0, "device 2\n")
    assert result.stderr == (
        "printing.cl:28: expect: block: [1,0,0], thread: [2,0,0] "
        "Assertion `get_global_id(0) < limit` failed.\n"
    )
