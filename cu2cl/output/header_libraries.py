"""Makes the host's copies of the header libraries, which are written in CUDA."""

from collections.abc import Iterable, Iterator

from cu2cl.host.calls import CallRewriter
from cu2cl.native import HEADER_LIBRARIES, is_header_library
from cu2cl.rules.model import RuleTable
from cu2cl.text.edits import Edit, apply_edits, next_line
from cu2cl.text.source import Source


def host_copies(names: Iterable[str], rules: RuleTable, calls: CallRewriter) -> dict[str, bytes]:
    """These headers and all that they include, by name."""
    copies: dict[str, bytes] = {}
    pending = list(names)
    while pending:
        name = pending.pop()
        if name in copies or not is_header_library(name):
            continue
        path = HEADER_LIBRARIES / name
        source = Source(path, path.read_text(encoding="latin-1"))
        source = Source(path, apply_edits(source.text, _without_device_code(source)))
        includes = []
        for directive in (each for each in source.directives if each.header):
            rule = rules.header(directive.header)
            rule = rule.shipped if rule and rule.origin else rule
            pending.append(rule.replacement if rule else directive.header)
            if rule:
                calls.libraries.update(filter(None, [rule.library]))
                start, end = directive.operands[0].start, directive.operands[-1].end
                includes.append(Edit(start, end, f'"{rule.replacement}"'))
        text = calls.rewrite(Source(path, apply_edits(source.text, includes)))
        copies[name] = text.encode("latin-1")
    return dict(sorted(copies.items()))


def _without_device_code(source: Source) -> Iterator[Edit]:
    """Resolves each `#ifdef __CUDACC__` as false."""
    text, reached = source.text, 0
    for group in sorted(source.conditionals, key=lambda group: group.start):
        first, second = group.directives[:2]
        if (first.name, first.subject) == ("ifdef", "__CUDACC__") and group.start >= reached:
            start = first.start - (second.name == "endif" and text.endswith("\n\n", 0, first.start))
            reached = next_line(text, second.end)
            yield Edit(start, reached)
            if second.name == "else":
                yield Edit(group.directives[-1].start, next_line(text, group.end))
