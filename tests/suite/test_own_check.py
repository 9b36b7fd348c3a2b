"""Reading a program's own PASS or FAIL."""

import pytest

from cu2cl.harness.suite.own_check import own_verdict

PASSES = [
    "PASS",
    "PASSED.",
    "saxpy PASS",
    "Test passed",
    "TEST PASS",
    "Test 0 PASSED",
    "Result = PASS",
    "[ PASS ] copy",
    "verification: pass",
    "\x1b[32mPASS\x1b[0m",
    "PASS (1.5 ms)",
    "All tests passed!",
    "5/5 tests passed",
    "12 passed, 0 failed",
    "PASS\nfailed: 0\nFailures = 0\nno failures\n0 of 9 tests failed",
    "PASS with 0 failures",
    "PASS\npassed: 3, failed: 0, skipped: 1",
    "pass/fail: PASS",
    "failure rate 0.25\nPASS",
]
FAILS = [
    "FAIL",
    "FAILED",
    "PASS\nFAIL",
    "FAIL\nPASS",
    "Test failed",
    "test 0 FAILED",
    "Test 0 failed\nPASS",
    "FAIL: 0 != 1",
    "FAILED: 0 != 1\nPASS",
    "VERIFICATION: FAIL!!",
    "FAIL at 0",
    "FAILED: 0, expected 1",
    "result: fail",
    "9 passed, 10 failed",
    "3 of 5 tests passed",
    "2 failures",
    "The check did not pass",
    "cudaMalloc failed: out of memory",
]
NEITHER = [
    "",
    "bypass",
    "BYPASS on",
    "PASSWORD",
    "pass 3 of 5",
    "PASS 3 of 5",
    "Pass: 1",
    "0 failed",
    "0 passed",
    "second pass",
    "FORWARD PASS",
    "LOW-PASS filter",
    "3 seconds passed",
    "Time passed: 3 ms",
    "arguments passed to the kernel",
    "fail-safe mode",
    "reading pass.txt",
    "prints PASS or FAIL",
]


@pytest.mark.parametrize(
    ("stdout", "passed"),
    [
        (text, kind)
        for kind, texts in ((True, PASSES), (False, FAILS), (None, NEITHER))
        for text in texts
    ],
)
def test_usual_words(stdout, passed):
    verdict = own_verdict(stdout)
    assert (verdict and verdict.passed) is passed


def test_a_pattern_replaces_the_usual_words_of_its_kind():
    assert own_verdict("PASS", pass_pattern="^errors: 0$") is None
    assert own_verdict("x\nerrors: 0\n", pass_pattern="^errors: 0$").line == "errors: 0"
    assert not own_verdict("errors: 0\nFAIL", pass_pattern="^errors: 0$").passed
    assert own_verdict("failed lookups: 3\nPASS", fail_pattern="WRONG").passed
