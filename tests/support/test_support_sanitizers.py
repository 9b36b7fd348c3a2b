"""Runs every case again, with the library and the cases built for a sanitizer."""

import sys
from pathlib import Path

import pytest

CASES = Path(__file__).with_name("test_support_cases.py")
# A twin is filled whole, with bytes that the host is writing too. No kernel reads those.
RACES_ON_PURPOSE = "kernels_use_host_memory_while_the_host_does and coarse"


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])
def test_sanitizers_find_nothing(cuda, sanitizers):
    env = {
        "CXXFLAGS": f"-g1 -fsanitize={sanitizers} -fno-sanitize-recover=all",
        "ASAN_OPTIONS": "detect_leaks=0",  # the drivers never free what they keep
        "TSAN_OPTIONS": "halt_on_error=1",
    }
    options = ["-q", "-p", "no:cacheprovider", "--basetemp", "inner"]
    options += ["-k", f"not ({RACES_ON_PURPOSE})"] * (sanitizers == "thread")
    command = ["env", "-u", "PYTEST_XDIST_WORKER", sys.executable, "-m", "pytest", *options, CASES]
    result = cuda.execute(command, env=env, seconds=1800)
    assert result.returncode == 0, result.stdout + result.stderr
