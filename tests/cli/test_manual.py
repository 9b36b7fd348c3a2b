"""The manual lists what the program has."""

import re
from pathlib import Path

from cu2cl.cli.arguments import build_parsers
from cu2cl.diagnostics import Code

DOCS = Path(__file__).parents[2] / "docs"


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
