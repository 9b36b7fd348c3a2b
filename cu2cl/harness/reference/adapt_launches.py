"""Turns `k<<<g, b>>>(x)` into `(configure(g, b), k(x))`."""

from cu2cl.harness.reference.adapt_source import Edit, Source
from cu2cl.text.tokens import angle_partner

_CLOSERS = (">", ">>", ">>>")
_NOT_NAMES = frozenset({"if", "else", "for", "while", "do", "switch", "return", "constexpr"})


def launch_edits(source: Source) -> list[Edit]:
    edits: list[Edit] = []
    for index, token in enumerate(source.tokens):
        if token.text in ("<<<", "<<", "<") and source.at(index - 1) not in ("operator", "<"):
            first = _past_opener(source, index)
            if first is not None:
                edits += _one_launch(source, index, first)
    return edits


def _past_opener(source: Source, index: int) -> int | None:
    """Where the configuration starts, if `<<<` stands here, with or without spaces."""
    spelt = ""
    while len(spelt) < 3 and source.at(index) in ("<<<", "<<", "<"):
        spelt += source.at(index)
        index += 1
    return index if spelt == "<<<" else None


def _one_launch(source: Source, opener: int, first: int) -> list[Edit]:
    index, run = first, 0
    while source.at(index) != "(" or run < 3:
        text = source.at(index)
        if text in ("", ";"):
            raise source.refusal(opener, "a launch has no '>>>' with arguments after it")
        run = run + len(text) if text in _CLOSERS else 0
        index = (source.other_end(index) if text in ("(", "[", "{") else index) + 1
    last = index
    while source.at(last - 1) in _CLOSERS:
        last -= 1
    configuration = source.spelling(first, last) + " >" * (run - 3)
    return [
        source.before(_callee(source, opener), f"(::cu2cl_ref::configure({configuration}), "),
        *source.replacing(opener, index, ""),
        source.after(source.other_end(index), ")"),
    ]


def _callee(source: Source, opener: int) -> int:
    """The first token of the expression that names the kernel."""
    index = opener - 1
    while True:
        text = source.at(index)
        if text in _CLOSERS:
            index = (angle_partner(source.tokens, index) or 0) - 1
            if index < 0:
                raise source.refusal(opener, "the kernel of a launch cannot be made out")
            continue
        if text in (")", "]"):
            index = source.other_end(index)
            if text == "]" or _ends_operand(source, index - 1):
                index -= 1
                continue
            return index
        index -= source.at(index - 1) == "template"
        if source.at(index - 1) == "::" and not _ends_operand(source, index - 2):
            return index - 1
        if source.at(index - 1) not in ("::", ".", "->"):
            return index
        index -= 2


def _ends_operand(source: Source, index: int) -> bool:
    text = source.at(index)
    return text in ("]", *_CLOSERS) or (source.tokens[index].is_word and text not in _NOT_NAMES)
