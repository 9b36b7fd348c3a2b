"""The replacements in users' rows: their form, and what they imply."""

import re
from collections.abc import Sequence
from dataclasses import replace

from cu2cl.diagnostics import Location
from cu2cl.rules.model import ARGUMENT, Effect, Grade, Rule, RuleKind
from cu2cl.rules.patterns import RowError
from cu2cl.text.tokens import Lexeme, Token, lex, partner, scan, text_at, words

_CAST_AND_NAME = re.compile(r"(\([\w\s*]+\)\s*)*([A-Za-z_]\w*)?")
_HEADER_NAME = re.compile(r'[^\0\r\n"<>]+')
# OpenCL's own, of which shipped rows use only some.
_EFFECTS = {
    Effect.VARYING: re.compile(
        r"get_\w*(local|global|sub_group)\w*_id|atom(ic)?_\w+|sub_group_\w+"
    ),
    Effect.BARRIER: re.compile(r"barrier|work_group_\w+"),
}
_MODIFIES = re.compile(r"([-+*/%&|^]|<<|>>)?=|\+\+|--")


def as_users(rule: Rule, origin: Location, shipped: Sequence[Rule]) -> Rule:
    """Completes a row of a user's file. Raises RowError if its replacement cannot be valid."""
    feature = rule.feature or f"Rules in {origin.path.name}"
    return replace(_with_implied(_checked(rule), shipped), origin=origin, feature=feature)


def _checked(rule: Rule) -> Rule:
    """The rule, knowing whether it is an expression."""
    text = rule.replacement.strip()
    if rule.grade is Grade.UNSUPPORTED or rule.kind in (RuleKind.PASS, RuleKind.NAME):
        return rule
    if rule.kind is RuleKind.HEADER:
        if not _HEADER_NAME.fullmatch(text):
            raise RowError("the replacement must be a header's name, without quotes or brackets")
        return rule
    tokens = lex(text)
    _check_syntax(text, tokens)
    if not text and rule.kind in (RuleKind.TYPE, RuleKind.BUILTIN):
        raise RowError(f"the replacement of a {rule.kind.value} cannot be empty")
    if rule.kind is RuleKind.PTX:
        if rule.signature is None or not text:
            raise RowError("an instruction needs a signature and a replacement, unless unsupported")
        _check_arguments(rule, tokens)
        return replace(rule, replacement=text)
    if rule.kind is not RuleKind.FUNCTION:
        if ARGUMENT.search(text):
            raise RowError("only a function's replacement has arguments such as `$1`")
        is_loose = rule.kind is RuleKind.BUILTIN and not _binds_tightly(tokens)
        return replace(rule, replacement=f"({text})" if is_loose else text)
    is_expression = not _CAST_AND_NAME.fullmatch(text) or _ends_open(tokens, rule)
    if is_expression:
        _check_arguments(rule, tokens)
    return replace(rule, replacement=text, is_expression=is_expression)


def _with_implied(rule: Rule, shipped: Sequence[Rule]) -> Rule:
    """Adds the effects and the library of the names in its replacement, which are easily missed."""
    names = set(words(rule.replacement))
    effects = {e for e, pattern in _EFFECTS.items() if any(map(pattern.fullmatch, names))}
    library = rule.library
    for other in shipped:
        if other.kind is rule.kind and other.name == rule.name:
            # A warp operation is a barrier only because of how the shipped row does it.
            is_warp = Effect.WARP in other.effects
            effects |= other.effects & {Effect.VARYING} if is_warp else other.effects
        elif (other.library or other.effects) and other.replacement.rpartition(")")[2] in names:
            effects |= other.effects
            library = library or other.library * (other.kind is rule.kind is RuleKind.RUNTIME)
    return replace(rule, effects=rule.effects | effects, library=library)


def _ends_open(tokens: Sequence[Token], rule: Rule) -> bool:
    """Whether it is a value in parentheses, which only looks like a cast."""
    takes_nothing = rule.signature is not None and not rule.signature.parameters
    return takes_nothing and text_at(tokens, len(tokens) - 1) == ")"


def _binds_tightly(tokens: Sequence[Token]) -> bool:
    """Whether it has no operator outside parentheses."""
    depth = 0
    for token in tokens:
        if depth == 0 and token.lexeme is Lexeme.PUNCTUATION and token.text not in "(.":
            return False
        depth += (token.text == "(") - (token.text == ")")
    return True


def _check_syntax(text: str, tokens: Sequence[Token]) -> None:
    if "\n" in text or any(token.lexeme is Lexeme.COMMENT for token in scan(text)):
        raise RowError("a replacement is one line with no comment")
    for index, token in enumerate(tokens):
        if token.text in ("(", ")", "[", "]") and partner(tokens, index) is None:
            raise RowError(f"the replacement has a `{token.text}` with no partner")
        if token.text in (*";#\\@`\"'{}", "##") or not (
            token.text.isascii() and text.isprintable()
        ):
            raise RowError(f"`{token.text}` cannot stand in a replacement")
        if token.is_word and "$" in token.text and not ARGUMENT.fullmatch(token.text):
            raise RowError(f"`{token.text}` is not an argument; they are `$1`, `$2` and so on")
    last = tokens[-1] if tokens else None
    if last and last.lexeme is Lexeme.PUNCTUATION and last.text not in (")", "]", "*", "++", "--"):
        raise RowError(f"the replacement ends in `{last.text}`")


def _check_arguments(rule: Rule, tokens: Sequence[Token]) -> None:
    if rule.signature is None:
        return
    parameters = rule.signature.parameters
    if rule.signature.variadic:
        raise RowError("a function that takes `...` can be replaced only by a name")
    for index, token in enumerate(tokens):
        if match := ARGUMENT.fullmatch(token.text):
            if int(match[1]) > len(parameters):
                raise RowError(f"there is no `{token.text}`: the pattern has {len(parameters)}")
            is_set = _MODIFIES.fullmatch(text_at(tokens, index + 1)) and index == 0
            if is_set and not parameters[int(match[1]) - 1].endswith("&"):
                raise RowError(f"`{token.text}` is assigned to, so its parameter needs a `&`")
