"""Totals, exit statuses, baselines, and the reports made from results."""

import json
import re
from dataclasses import fields
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from cu2cl.diagnostics import InputError
from cu2cl.harness.suite.baseline import compare, read_baseline
from cu2cl.harness.suite.junit import junit_report
from cu2cl.harness.suite.model import Outcome, Result
from cu2cl.harness.suite.page import html_report
from cu2cl.harness.suite.plan import Selection
from cu2cl.harness.suite.summary import Summary
from cu2cl.harness.verdict import Stage

MATCH = Result("match", Outcome.MATCH, Stage.MATCHED, "the same")
DIFFER = Result("differ", Outcome.DIFFER, Stage.RAN, "line 1")
UNCHECKED = Result("unchecked", Outcome.UNCHECKED, Stage.RAN, "it varies")
FAILED = Result("failed", Outcome.FAILED, Stage.TRANSLATED, "too slow")
SKIPPED = Result("skipped", Outcome.SKIPPED, Stage.NONE, "no data")
ALL = [MATCH, DIFFER, UNCHECKED, FAILED, SKIPPED]
TEXT = '</pre><script>"&{{ 1 }}]]>\x1b\0\udcff é'
SHOWN = '</pre><script>"&{{ 1 }}]]>\\x1b\\x00\\udcff é'
ODD = Result(TEXT, Outcome.DIFFER, Stage.RAN, TEXT, notes=[TEXT], stdout=TEXT, stderr=TEXT)


def summary(results, baseline=None, selection=None):
    comparison = baseline and compare(baseline, results, selection or Selection())
    return Summary(Path("suite"), results, comparison=comparison)


def test_failures_stay_in_the_total():
    totals = summary(ALL).fields()["totals"]
    assert totals == {"programs": 5, "translated": 4, "built": 3, "ran": 3, "matched": 1}


@pytest.mark.parametrize(
    ("results", "status"),
    [
        ([MATCH], 0),
        ([MATCH, SKIPPED], 0),
        ([SKIPPED], 3),
        ([MATCH, UNCHECKED], 3),
        ([DIFFER, UNCHECKED], 1),
        ([MATCH, FAILED], 1),
    ],
)
def test_status(results, status):
    assert summary(results).status == status


def test_a_baseline_forgives_what_failed_before():
    run = summary(ALL, {"match": Stage.BUILT, "differ": Stage.RAN, "failed": Stage.TRANSLATED})
    assert run.status == 0
    assert [(c.name, c.after) for c in run.comparison.improvements] == [("match", "matched")]
    assert run.comparison.new == ("unchecked", "skipped")


def test_a_lower_stage_and_a_missing_program_are_regressions():
    baseline = {"unchecked": Stage.MATCHED, "gone": Stage.NONE, "aside": Stage.MATCHED}
    run = summary([UNCHECKED], baseline, Selection(exclude=["aside"]))
    assert run.status == 1
    changes = [(change.name, change.after) for change in run.comparison.regressions]
    assert changes == [("unchecked", "ran"), ("gone", "missing")]
    cases = ElementTree.fromstring(junit_report(run)).iter("testcase")
    assert [case.find("failure").get("type") for case in cases] == ["regression"] * 2


@pytest.mark.parametrize(
    "changes",
    [{"version": 2}, {"command": "run"}, {"programs": []}, {"programs": [{"name": "a"}]}],
)
def test_only_a_suite_report_is_a_baseline(tmp_path, changes):
    good = {"version": 1, "command": "suite", "programs": [{"name": "a", "stage": "ran"}]}
    path = tmp_path / "old.json"
    path.write_text(json.dumps(good))
    assert read_baseline(path) == {"a": Stage.RAN}
    path.write_text(json.dumps({**good, **changes}))
    with pytest.raises(InputError, match="not the report"):
        read_baseline(path)


def test_junit_has_a_case_for_each_program():
    (group,) = ElementTree.fromstring(junit_report(summary(ALL)))
    totals = [group.get(name) for name in ("tests", "failures", "errors", "skipped")]
    assert totals == ["5", "1", "1", "2"]
    assert [case[0].tag for case in group] == [
        "system-out",
        "failure",
        "skipped",
        "error",
        "skipped",
    ]


def test_junit_keeps_text_as_text():
    case = ElementTree.fromstring(junit_report(summary([ODD])).encode()).find("*/testcase")
    assert (case.get("name"), case.find("system-err").text) == (SHOWN, SHOWN)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


def test_the_page_is_self_contained_and_keeps_text_as_text():
    page = Page(html_report(summary([*ALL, ODD], {TEXT: Stage.MATCHED})).encode().decode())
    assert (page.tags.count("details"), page.tags.count("script")) == (6, 1)
    assert not page.attributes & {"src", "href"}
    assert page.texts.count(SHOWN) == 7
    assert "Regressions against the baseline: 1" in page.texts


def test_the_manual_has_every_field():
    manual = (Path(__file__).parents[2] / "docs" / "suites.md").read_text()
    names = [*summary(ALL).fields(), *(each.name for each in fields(Result))]
    assert set(names) - set(re.findall(r"`(\w+)`", manual)) == set()
