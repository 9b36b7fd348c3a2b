"""The JUnit report, with one test case for each program."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from cu2cl.harness.suite.markup import legal
from cu2cl.harness.suite.model import Outcome, Result
from cu2cl.harness.suite.summary import Summary, facts

_TAGS = {
    Outcome.DIFFER: "failure",
    Outcome.FAILED: "error",
    Outcome.UNCHECKED: "skipped",
    Outcome.SKIPPED: "skipped",
}


def junit_report(summary: Summary) -> str:
    name = legal(summary.suite.name)
    cases = [_case(result, name) for result in summary.results]
    for change in summary.comparison.regressions if summary.comparison else ():
        case = next((case for case in cases if case.get("name") == legal(change.name)), None)
        if case is None:
            cases.append(case := Element("testcase", name=legal(change.name), classname=name))
        if case.find("failure") is None and case.find("error") is None:
            case[:] = [child for child in case if child.tag != "skipped"]
            message = f"was {change.before}, is {change.after}: {change.reason}"
            case.insert(0, Element("failure", type="regression", message=legal(message)))
    totals = {"tests": str(len(cases)), "time": f"{summary.seconds:.2f}"}
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        totals[total] = str(sum(case.find(tag) is not None for case in cases))
    root = Element("testsuites", totals, name="cu2cl")
    SubElement(root, "testsuite", totals, name=name).extend(cases)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _case(result: Result, suite: str) -> Element:
    case = Element("testcase", name=legal(result.name), classname=suite)
    case.set("time", f"{result.seconds:.2f}")
    details = "".join(f"{label}: {text}\n" for label, text in facts(result))
    if tag := _TAGS.get(result.verdict):
        message = legal(f"{result.verdict.value}: {result.reason}")
        SubElement(case, tag, message=message).text = legal(details + result.log)
    printed = f"\nStandard output:\n{result.stdout}" if result.stdout else ""
    SubElement(case, "system-out").text = legal(details + printed)
    if result.stderr:
        SubElement(case, "system-err").text = legal(result.stderr)
    return case
