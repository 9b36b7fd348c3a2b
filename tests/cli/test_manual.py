"""The manual lists what the program has."""

import re
from dataclasses import fields
from pathlib import Path

from cu2cl.cli.arguments import build_parsers
from cu2cl.diagnostics import Code
from cu2cl.translation import Kernel

DOCS = Path(__file__).parents[2] / "docs"
README = DOCS.parent / "README.md"


def test_every_diagnostic_has_its_row():
    rows = re.findall(r"^\| [EWN]\d+ \|.*", (DOCS / "diagnostics.md").read_text(), re.MULTILINE)
    assert rows == [f"| {code.number} | {code.title} | {code.advice} |" for code in Code]


def test_every_command_and_option_is_described():
    manual = "".join(
        (DOCS / f"{page}.md").read_text() for page in ("commands", "verify", "suites", "review")
    )
    for name, parser in build_parsers()[1].items():
        assert f"`cu2cl {name}" in manual
        options = re.findall(r"^  (--?[\w-]+)", parser.format_help(), re.MULTILINE)
        assert [flag for flag in options if flag != "-h" and f"`{flag}" not in manual] == []


def test_every_field_of_a_kernel_is_described():
    page = (DOCS / "output.md").read_text()
    assert [field.name for field in fields(Kernel) if f"`{field.name}`" not in page] == []


def _prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def _links(page):
    text = re.sub(r"`[^`\n]*`", "", _prose(page))
    for link in re.findall(r"\]\((?!https:)([^)\s]+)\)", text):
        name, _, anchor = link.partition("#")
        yield (page.parent / name if name else page), anchor


def _anchors(page):
    headings = re.findall(r"^#+ (.*)", _prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = [
        (page.name, target.name, anchor)
        for page in (README, *DOCS.glob("*.md"))
        for target, anchor in _links(page)
        if not target.exists() or (anchor and anchor not in _anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(DOCS.glob("*.md")) - {target for target, _ in _links(README)} == set()
