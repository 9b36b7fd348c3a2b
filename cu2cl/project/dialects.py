"""Raises C++11 to C++14 for the sources that include a header library, which is written in that."""

from dataclasses import replace

from cu2cl.native import is_header_library
from cu2cl.project.includes import IncludeGraph
from cu2cl.project.model import Language, Unit
from cu2cl.project.survey import survey


def with_dialect_for_libraries(unit: Unit) -> Unit:
    if unit.flags.std != "c++11" or unit.language is Language.C:
        return unit
    from cu2cl.rules.load import load_rules  # slow, and seldom needed here

    rules = load_rules()
    graph = IncludeGraph({unit.path: survey(unit.path)}, unit.flags, ())
    rows = (rules.header(each.name) for file in graph.surveys.values() for each in file.includes)
    if any(row and is_header_library(row.replacement) for row in rows):
        return replace(unit, flags=replace(unit.flags, std="c++14"))
    return unit
