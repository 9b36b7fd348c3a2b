"""How a diagnostic looks."""

import sys
from pathlib import Path

import pytest

from cu2cl.cli.console import show_diagnostic
from cu2cl.diagnostics import Code, Diagnostic, Location


@pytest.fixture
def shown(capsys):
    def shown(line, column):
        place = Location(Path.cwd() / "src" / "[red]a.cu", 12, column, line)
        show_diagnostic(Diagnostic(Code.APPROXIMATE, "x[i] [/bold]", place, "Look."))
        return capsys.readouterr().err

    return shown


def test_place_line_caret_and_next_step(shown):
    assert shown("\tx[i] = 1;\r", 3) == (
        "src/[red]a.cu:12:3: warning[W302]: x[i] [/bold]\n"
        "   12 |     x[i] = 1;\n"
        "      |      ^\n"
        "  next: Look.\n"
    )


def test_the_caret_allows_for_wide_characters_and_controls_are_not_sent(shown):
    assert shown("/*漢\x1b*/ x", 8).splitlines()[1:3] == [
        "   12 | /*漢?*/ x",
        "      |         ^",
    ]


def test_a_long_line_is_cut_around_the_column(shown):
    _, line, caret, _ = shown("a" * 5000 + "X" + "b" * 5000, 5001).splitlines()
    assert len(line) < 200
    assert line.index("X") == caret.index("^")


def test_a_terminal_gets_colour_but_no_markup(shown, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    text = shown("x", 1)
    assert "\x1b[1;33mwarning[W302]" in text
    assert "src/[red]a.cu" in text
    assert "x[i] [/bold]" in text
