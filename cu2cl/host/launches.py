"""Rewrites `k<<<g, b>>>(x)` as `cu2clLaunch(g, b), k(x)`, in code and in macro bodies."""

from collections.abc import Collection, Iterator, Sequence

from cu2cl.text.edits import Edit
from cu2cl.text.launches import Launch, callee_start, find_launches, macro_body
from cu2cl.text.source import Source
from cu2cl.text.tokens import Token, partner, text_at

_BEFORE_STATEMENT = frozenset({";", "{", "}", ")", "else", "do", "return"})
_CONFIGURATION = "<<<>>>"


def macro_heads(source: Source) -> list[tuple[str, str, bool]]:
    """Each macro's name, its first word or configuration, and whether it takes arguments."""
    return [
        (
            directive.subject,
            _CONFIGURATION if _is_configuration(body) else body[0].text,
            len(body) < len(directive.operands) - 1,
        )
        for directive in source.directives
        if (body := macro_body(directive)) and (body[0].is_word or _is_configuration(body))
    ]


def configuration_macros(heads: Sequence[tuple[str, str, bool]]) -> dict[str, bool]:
    """The macros that stand for `<<<...>>>` alone, and whether each takes arguments."""
    found: dict[str, bool] = {}
    while new := {
        name: has_parameters
        for name, first, has_parameters in heads
        if name not in found and (first in found or first == _CONFIGURATION)
    }:
        found |= new
    return found


def _is_configuration(body: Sequence[Token]) -> bool:
    first = next(find_launches(body), None)
    return first is not None and (first.opening.start, first.closing.stop) == (0, len(body))


def launch_edits(source: Source, macros: dict[str, bool]) -> Iterator[Edit]:
    """`macros` are the project's configuration macros."""
    for tokens in _code(source):
        written, by_macro = list(find_launches(tokens)), list(_launches_by_macro(tokens, macros))
        enclosed = _enclosed(tokens) if written or by_macro else ()
        for launch in written:
            if not _is_split(source, tokens, launch):
                yield from _parentheses(source, tokens, launch, enclosed)
                yield from _bracket_edits(source.text, tokens, launch)
        for launch in by_macro:
            yield from _parentheses(source, tokens, launch, enclosed)
            yield from _macro_edits(source.text, tokens, launch)


def split_launches(source: Source) -> Iterator[Token]:
    """The `<<<` of each launch that is left as it is, because its kernel's name is elsewhere."""
    for tokens in _code(source):
        for launch in find_launches(tokens):
            if _is_split(source, tokens, launch):
                yield tokens[launch.opening.start]


def _code(source: Source) -> list[Sequence[Token]]:
    return [source.tokens, *filter(None, map(macro_body, source.directives))]


def _is_split(source: Source, tokens: Sequence[Token], launch: Launch) -> bool:
    if launch.callee == launch.opening.start:
        return not _is_configuration(tokens)
    return _crosses_arm(source, tokens[launch.callee].start, tokens[launch.closing[-1]].end)


def _crosses_arm(source: Source, start: int, end: int) -> bool:
    """Whether a stretch holds only a part of some #if group."""
    return any(
        0 < sum(start < d.start < end for d in group.directives) < len(group.directives)
        for group in source.conditionals_at(start, end)
    )


def _launches_by_macro(tokens: Sequence[Token], macros: dict[str, bool]) -> Iterator[Launch]:
    """Finds `k CONFIGURE(g, b) (x)`. The use's first and last tokens count as its brackets."""
    for index, token in enumerate(tokens if macros else ()):
        if token.text not in macros or (callee := callee_start(tokens, index)) == index:
            continue
        has_list = macros[token.text] and text_at(tokens, index + 1) == "("
        end = (partner(tokens, index + 1) if has_list else None) or index
        last = partner(tokens, end + 1) if text_at(tokens, end + 1) == "(" else None
        yield Launch(callee, range(index, index + 1), range(end, end + 1), last)


def _callee(text: str, tokens: Sequence[Token], launch: Launch) -> tuple[int, str, str]:
    """Where the kernel's name starts, its text, and any comments that follow it."""
    start, end = tokens[launch.callee].start, tokens[max(launch.opening.start - 1, 0)].end
    if launch.callee == launch.opening.start:
        return start, "", ""
    gap = text[end : tokens[launch.opening.start].start]
    return start, text[start:end], gap if gap.strip() else ""


def _bracket_edits(text: str, tokens: Sequence[Token], launch: Launch) -> Iterator[Edit]:
    start, name, comments = _callee(text, tokens, launch)
    first = _past_blanks(text, tokens[launch.opening[-1]].end, 1)
    last = max(first, _past_blanks(text, tokens[launch.closing[0]].start, -1))
    touches_word = not name and text[start - 1] not in " \t\n"  # as in `#define ONE<<<1, 1>>>`
    yield Edit(start, first, f"{' ' * touches_word}cu2clLaunch({comments}")
    yield Edit(last, tokens[launch.closing[-1]].end, f"), {name}" if name else ")")


def _macro_edits(text: str, tokens: Sequence[Token], launch: Launch) -> Iterator[Edit]:
    start, name, comments = _callee(text, tokens, launch)
    end = tokens[launch.closing[-1]].end
    yield Edit(start, tokens[launch.opening.start].start, comments)
    yield Edit(end, end, f", {name}")


def _past_blanks(text: str, offset: int, step: int) -> int:
    """Skips the blanks that pad `<<< g, b >>>`, but not those that indent a line."""
    position = offset
    while text[position if step > 0 else position - 1] in " \t":
        position += step
    return offset if text[position if step > 0 else position - 1] in "\r\n\\" else position


def _enclosed(tokens: Sequence[Token]) -> set[int]:
    """The indexes of the tokens within parentheses, which may be those of a macro's use."""
    opened: list[int] = []
    pairs: list[range] = []
    for index, token in enumerate(tokens):
        if token.text == "(":
            opened.append(index)
        elif token.text == ")" and opened:
            pair = range(opened.pop() + 1, index)
            while pairs and pairs[-1].start in pair:
                pairs.pop()
            pairs.append(pair)
    return {index for pair in pairs for index in pair}


def _parentheses(
    source: Source, tokens: Sequence[Token], launch: Launch, enclosed: Collection[int]
) -> Iterator[Edit]:
    """Keeps the comma from splitting an operand or a macro's argument. A statement needs none."""
    if launch.last is None:
        return
    start, end = tokens[launch.callee].start, tokens[launch.last].end
    is_statement = (
        text_at(tokens, launch.last + 1) == ";"
        and launch.callee not in enclosed
        and _starts_statement(tokens, launch.callee)
    )
    if not is_statement and not _crosses_arm(source, start, end):
        yield Edit(start, start, "(")
        yield Edit(end, end, ")")


def _starts_statement(tokens: Sequence[Token], index: int) -> bool:
    if text_at(tokens, index - 1) != ":":
        return text_at(tokens, index - 1) in _BEFORE_STATEMENT
    return text_at(tokens, index - 3) == "case" or text_at(tokens, index - 2) == "default"
