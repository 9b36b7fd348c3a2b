"""Runs each fuzzer on the same few examples every time, and on many new ones if exhaustive."""

import os

import pytest
from hypothesis import HealthCheck, configuration, given, settings


@pytest.fixture(params=["few", pytest.param("many", marks=pytest.mark.exhaustive)])
def fuzz(request, session_folder, monkeypatch):
    """A decorator that calls its function at once. `cost` divides the number of examples."""
    configuration.set_hypothesis_home_dir(session_folder / "hypothesis")
    # Hypothesis would spend seconds collecting constants from our source, which no strategy uses.
    mining = "hypothesis.internal.conjecture.providers.is_local_module_file"
    monkeypatch.setattr(mining, lambda _: False, raising=False)
    is_few = request.param == "few"
    count = 30 if is_few else int(os.environ.get("CU2CL_FUZZ_EXAMPLES", "2000"))

    def fuzz_(*strategies, cost=1):
        chosen = settings(
            max_examples=max(count // cost, 1),
            derandomize=is_few,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        return lambda check: chosen(given(*strategies)(check))()

    return fuzz_
