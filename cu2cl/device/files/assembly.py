"""Builds each .cl file from its pieces and the directives that they depend on."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from cu2cl.device.context import Context, Instance
from cu2cl.device.files.macro_uses import is_include_guard
from cu2cl.device.files.placement import Piece
from cu2cl.device.writing import operators
from cu2cl.device.writing.origins import as_declaration, as_instance
from cu2cl.halves import INSTANCES
from cu2cl.text.architecture import USUAL, architecture
from cu2cl.text.edits import line_start
from cu2cl.text.expansions import File
from cu2cl.text.mapped import Origin, concatenated, dedented, excerpt, respaced, written
from cu2cl.text.passes import Pass
from cu2cl.text.source import Conditional, Directive, Source, Span
from cu2cl.text.tokens import words
from cu2cl.tree.program import Item

_ARCH = "CU2CL_ARCH"
_TAGGED_WORDS = (
    "cu2cl_ptr",
    "CU2CL_TAG",
    "CU2CL_LOAD",
    "CU2CL_ASSIGN",
    "CU2CL_STEP",
    "CU2CL_ADDRESS",
)


class Include(NamedTuple):
    """Stands for the name of another file's .cl, which is chosen once all units are done."""

    file: int
    origin: Origin | None
    position: int  # in the original


Chunk = Piece | Include


@dataclass
class Assembly:
    files: dict[int, list[Chunk]]  # without the library's includes
    libraries: list[str]
    library_names: dict[str, str]  # the part that defines each name that is used of it
    conditionals: list[tuple[int, Conditional]]  # those outside declarations that were kept
    instances: list[Piece]  # of our CUDA libraries, which go between the includes and the files
    closing: list[Piece]  # those that need the program's code, and so follow it


class _Segment(NamedTuple):
    start: int
    end: int
    chunks: list[Chunk]


def assemble(
    context: Context,
    pieces: Mapping[Item, Sequence[Piece]],
    instances: Sequence[Piece],
    closing: Sequence[Piece],
) -> Assembly:
    return _Assembler(context, pieces).run(instances, closing)


def respelled_options(context: Context) -> dict[str, str]:
    """The -D options that OpenCL would misread, such as `-DT="long long"`, as it needs them."""
    rewritten = {macro: context.lexicon.rewrite(macro.text) for macro in context.program.options}
    return {macro.name: text for macro, text in rewritten.items() if text != macro.text}


class _Assembler:
    def __init__(self, context: Context, pieces: Mapping[Item, Sequence[Piece]]) -> None:
        self._context = context
        self._program = context.program
        self._lexicon = context.lexicon
        self._pieces = {item: each for item, each in pieces.items() if each}
        self._respelled = respelled_options(context)
        self._sources = [file.parsed for file in self._program.files]
        self._names: set[str] = set()  # all that the output mentions, as it spells them
        self._kept: list[set[Directive]] = [set() for _ in self._sources]
        self._conditionals: list[tuple[int, Conditional]] = []
        self._items: list[list[Item]] = [[] for _ in self._sources]
        for item, each in self._pieces.items():
            self._items[item.span.file].append(item)
            self._names.update(word for piece in each if piece.owner for word in words(piece.text))
        self._outside = [self._directives_outside_items(i) for i in range(len(self._sources))]

    def run(self, instances: Sequence[Piece], closing: Sequence[Piece]) -> Assembly:
        of_libraries = [*instances, *closing]
        definitions: dict[str, str] = {}
        while self._keep_more_directives() | self._define_more_macros(definitions):
            pass
        files = {
            i: self._file(i) for i in range(len(self._sources)) if self._has_content(i) or not i
        }
        arch = architecture(file.original for file in self._program.files)
        if arch != USUAL and _ARCH in self._names:
            definitions[_ARCH] = f"#undef {_ARCH}\n#define {_ARCH} {arch}\n"
        if definitions:
            lines = "".join(text for _, text in sorted(definitions.items())) + "\n"
            files[0].insert(0, Piece(written(lines, Pass.OUTSIDE_MACRO)))
        for file in files.keys() & self._unguarded_shared_files():
            files[file].insert(0, Piece(written("#pragma once\n", Pass.LINK)))
        names = self._names.union(*(words(piece.text) for piece in of_libraries))
        parts = {name: part for name, part in self._lexicon.libraries.items() if name in names}
        parts |= {name: "tagged" for name in names if name.startswith(_TAGGED_WORDS)}
        parts |= dict.fromkeys(names & operators.FUNCTIONS, "operators")
        ordered = ["core", *sorted(set(parts.values()) - {"core"})]
        libraries = ordered + ["aliasing"] * self._lexicon.may_alias
        for piece in of_libraries:
            parts[piece.name or getattr(piece.owner, "name", "")] = INSTANCES
        return Assembly(
            files, libraries, parts, self._conditionals, *map(_apart, (instances, closing))
        )

    def _unguarded_shared_files(self) -> Iterator[int]:
        """Those that linked units each include once, and so need no guard in CUDA."""
        joints = self._program.joints
        readers = Counter(file for files in (joints.files if joints else ()) for file in files)
        for file in (file for file, count in readers.items() if count > 1):
            source = self._sources[file]
            guards = (group for group in source.conditionals if is_include_guard(source, group))
            is_enclosed = any(source.code == source.code_in(g.start, g.end) for g in guards)
            if not is_enclosed and all(each.subject != "once" for each in self._kept[file]):
                yield file

    def _directives_outside_items(self, file: int) -> list[Directive]:
        source = self._sources[file]
        compiled = (i for i in self._items[file] if any(piece.owner for piece in self._pieces[i]))
        inside = {d for item in compiled for d in source.directives_in(*item.span[1:])}
        return [directive for directive in source.directives if directive not in inside]

    def _has_content(self, file: int) -> bool:
        return bool(self._items[file] or self._kept[file])

    def _keep_more_directives(self) -> bool:
        before = sum(map(len, self._kept))
        for file, source in enumerate(self._sources):
            self._keep(file, [d for d in self._outside[file] if self._is_needed(file, d)])
            outside = set(self._outside[file])
            ends = (item.span.end - 1 for item in self._items[file])
            starts = sorted([*(d.start for d in self._kept[file]), *ends])
            for group in source.conditionals:
                own = [directive for directive in group.directives if directive in outside]
                holds_any = bisect_right(starts, group.start) < bisect_left(starts, group.end)
                is_needed = len(own) < len(group.directives) or holds_any
                if own and is_needed and own[0] not in self._kept[file]:
                    self._keep(file, own)
                    self._conditionals.append((file, group))
        return sum(map(len, self._kept)) > before

    def _is_needed(self, file: int, directive: Directive) -> bool:
        if directive.name in ("define", "undef"):
            name = directive.subject
            is_ours = self._lexicon.is_declared(name) or name in self._program.system_macros
            return is_ours and self._lexicon.own_name(name) in self._names
        if directive.name == "pragma":
            is_pack = directive.subject == "pack" and bool(self._items[file])
            return is_pack or (directive.subject == "once" and self._has_content(file))
        included = self._program.includes.get((file, directive.start))
        return included is not None and self._has_content(included)

    def _keep(self, file: int, directives: Iterable[Directive]) -> None:
        for directive in set(directives) - self._kept[file]:
            self._kept[file].add(directive)
            if not directive.name.startswith("include"):
                self._names.update(words(self._rewritten(file, directive)))

    def _rewritten(self, file: int, directive: Directive) -> str:
        text = excerpt(self._program.files[file].mapped, directive.start, directive.end)
        return self._lexicon.rewrite(text)

    def _define_more_macros(self, definitions: dict[str, str]) -> bool:
        """The device has no system headers, so what it uses of theirs is defined in the file."""
        before = len(definitions)
        for name, macro in self._program.system_macros.items():
            own = self._lexicon.own_name(name)
            if own in self._names and name not in definitions:
                text = self._lexicon.rewrite(f"#define {macro.text}")
                definitions[name] = f"#ifndef {own}\n{text}\n#endif\n"
                self._names.update(words(text))
        for name, text in self._respelled.items():
            if self._lexicon.own_name(name) in self._names and name not in definitions:
                definitions[name] = f"#undef {name}\n#define {text}\n"
                self._names.update(words(text))
        return len(definitions) > before

    def _file(self, file: int) -> list[Chunk]:
        source = self._sources[file]
        segments = [self._item_segment(source, item) for item in self._items[file]]
        segments += [self._directive_segment(file, d) for d in self._kept[file]]
        chunks: list[Chunk] = []
        position = None
        for segment in sorted(segments, key=lambda segment: segment[:2]):
            if position is not None:
                is_within = segment.start < position  # a member, after its class
                chunks.append(
                    Piece(
                        "\n\n"
                        if is_within
                        else _gap(self._program.files[file], position, segment.start)
                    )
                )
            chunks += segment.chunks
            position = max(segment.end, position or 0)
        return [*chunks, Piece("\n")] if chunks else []

    def _item_segment(self, source: Source, item: Item) -> _Segment:
        start, end = source.with_comments(item.span.start, item.span.end)
        if not source.text[line_start(source.text, start) : start].strip():
            start = line_start(source.text, start)
        text = self._program.files[item.span.file].mapped
        before, after = excerpt(text, start, item.span.start), excerpt(text, item.span.end, end)
        if item.is_member:
            before = respaced(dedented(before), r"[ \t]+\Z", "")
        pieces = [replace(each, text=self._traced(item, each)) for each in self._pieces[item]]
        position = self._program.files[item.span.file].to_original(item.span.start)
        placed = (replace(each, position=position) for each in _joined(before, pieces, after))
        return _Segment(start, end, list(placed))

    def _traced(self, item: Item, piece: Piece) -> str:
        if isinstance(piece.owner, Instance):
            return as_instance(self._context, piece.owner, piece.text)
        return as_declaration(self._context, item.span, piece.text)

    def _directive_segment(self, file: int, directive: Directive) -> _Segment:
        source = self._sources[file]
        start = directive.start
        if directive.name == "define":
            start = source.with_comments(start, directive.end)[0]
        included = self._program.includes.get((file, directive.start))
        position = self._program.files[file].to_original(directive.start)
        if included is not None:
            origin = self._program.origin(Span(file, directive.start, directive.end))
            return _Segment(start, directive.end, [Include(included, origin, position)])
        above = excerpt(self._program.files[file].mapped, start, directive.start)
        text = concatenated(above, self._rewritten(file, directive))
        return _Segment(start, directive.end, [Piece(text, position=position)])


def _apart(pieces: Sequence[Piece]) -> list[Piece]:
    return [each for piece in pieces for each in (piece, Piece("\n\n"))]


def _joined(before: str, pieces: Sequence[Piece], after: str) -> Iterator[Piece]:
    first = next((index for index, piece in enumerate(pieces) if not piece.floats), 0)
    for index, piece in enumerate(pieces):
        if index:
            yield Piece("\n\n" if "\n" in piece.text + pieces[index - 1].text else "\n")
        yield from [Piece(before), piece] if index == first else [piece]
    yield Piece(after)


def _gap(file: File, start: int, end: int) -> str:
    """What stood between two kept stretches, or a line end or two where code was left out."""
    source, text = file.parsed, excerpt(file.mapped, start, end)
    if "\n" in text and not source.directives_in(start, end) and not source.has_tokens(start, end):
        return text
    return "\n\n" if any(not line.strip() for line in text.split("\n")[1:-1]) else "\n"
