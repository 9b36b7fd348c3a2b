"""The shipped rule table, and an OpenCL device on which to run the device library."""

import pytest

from cu2cl.rules.load import load_rules
from cu2cl.rules.model import RuleTable

from .opencl import Device


@pytest.fixture(scope="session")
def rules() -> RuleTable:
    return load_rules()


@pytest.fixture(scope="session")
def device() -> Device:
    return Device()
