"""Leaves of a device-only member what its class needs to be the same class on the host."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from cu2cl.host.placeholders import members_left_behind
from cu2cl.text.edits import Edit, indentation, line_start
from cu2cl.text.tokens import Token, text_at, top_level
from cu2cl.tree.program import Item, Member, Program, Role

_INLINE = frozenset({"inline", "__inline__", "__forceinline__"})
_HARMLESS = _INLINE | {"__device__", "__restrict__"}
# Through these, host code can ask about an operator without naming it.
_QUESTIONS = ("decltype", "result_of", "invoke_result", "is_invocable", "is_convertible")


class Members:
    def __init__(self, program: Program) -> None:
        self._program = program
        device = [item for item in program.items if item.role is Role.DEVICE and item.key]
        self._free = {item.name for item in device if not item.is_member}
        self._virtual = {item.name for item in program.items if item.member is Member.VIRTUAL}
        self.whole = {item for item in device if item.is_member and self._stays_whole(item)}
        # Thrust and CUB ask what a functor returns.
        has_library_calls = any(item.role is Role.CALL for item in program.items)
        self._named = {"operator"} if has_library_calls else set()
        self._instantiated = members_left_behind(program) if device else set()
        for code in self._host_code() if device else ():
            self._note_names(code)

    def _stays_whole(self, item: Item) -> bool:
        """Defaulted, deleted, pure and empty ones, and constants, need nothing of the device."""
        texts = [token.text for token in self._program.tokens(item.span)]
        is_defined_apart = item.member is Member.DESTRUCTOR and not item.is_nested
        if item.failure or is_defined_apart:
            return False
        if item.body is None:
            is_said = texts[-3:-1] in (["=", "default"], ["=", "delete"], ["=", "0"])
            return is_said or ("constexpr" in texts and item.member is not Member.CONSTRUCTOR)
        if "constexpr" in texts:
            reserved = {text for text in texts if text.startswith("__")} - _HARMLESS
            return not reserved and self._free.isdisjoint(texts)
        is_empty = len(self._program.tokens(item.body)) == 2
        return is_empty and item.member is Member.CONSTRUCTOR and ":" not in texts

    def _host_code(self) -> Iterator[Sequence[Token]]:
        for index, file in enumerate(self._program.files):
            moved = sorted(
                span[1:]
                for item in self._program.items
                if item.span.file == index and item not in self.whole
                if (span := {Role.DEVICE: item.span, Role.KERNEL: item.body}.get(item.role))
            )
            for (_, start), (end, _) in pairwise([(0, 0), *moved, (len(file.parsed.text), 0)]):
                yield file.parsed.code_in(start, end)

    def _note_names(self, code: Sequence[Token]) -> None:
        for index, token in enumerate(code):
            before, after = text_at(code, index - 1), text_at(code, index + 1)
            if token.text.startswith(_QUESTIONS) or (before, token.text) == ("::", "operator"):
                self._named.add("operator")
            elif token.text != "operator" and (after in ("(", "<") or before == "::"):
                self._named.add(token.text)

    def placeholder(self, item: Item, removal: Edit) -> Iterator[Edit]:
        """An edit of its own, so that units which do not need it agree on the removal."""
        ending = self._ending(item) if item.is_nested else self._ending_outside(item)
        head = self._head(item)
        if not ending or any(token.text == "friend" for token in head):
            return
        source = self._program.source(item.span)
        text = head[0].text + "".join(
            " " * (before.end < token.start) + token.text for before, token in pairwise(head)
        )
        text += f"{ending} /* device only */"
        if removal.start == line_start(source.text, removal.start):
            text = indentation(source.text, item.span.start) + text
        last = source.text[removal.end - 1]
        gap = source.newline if last == "\n" else " " * last.isspace()
        yield Edit(removal.start, removal.start, text + gap)

    def _ending(self, item: Item) -> str:
        """What follows the head. A class's table of virtual functions needs each one defined."""
        if item.member is Member.DESTRUCTOR:
            return " {}"
        words = {token.text for token in self._head(item)}
        if item.name in self._virtual or words & {"virtual", "override", "final"}:
            return " { abort(); }"
        is_operator = item.name.startswith("operator") and not item.name.isidentifier()
        is_named = ("operator" if is_operator else item.name) in self._named
        shapes_class = item.member is Member.CONSTRUCTOR or item.name == "operator="
        return ";" if (is_named or shapes_class) and not item.failure else ""

    def _ending_outside(self, item: Item) -> str:
        """A member that is explicitly instantiated needs a definition."""
        name = "operator" if item.name.startswith("operator") else item.name.partition("<")[0]
        is_instantiated = item.is_template and item.body and name in self._instantiated
        return " { abort(); }" if is_instantiated else ""

    def _head(self, item: Item) -> list[Token]:
        """Up to a constructor's initialisers, the body or the `;`."""
        end = item.body.start if item.body else item.span.end
        code = self._program.source(item.span).code_in(item.span.start, end)
        stops = (";", ":") if item.member is Member.CONSTRUCTOR else (";",)
        last = next((index for index in top_level(code) if code[index].text in stops), None)
        return [token for token in code[:last] if token.text not in _INLINE]
