"""Writes the .cl files. What several OpenCL programs include is one file for them all."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic
from cu2cl.halves import CLOSING, INCLUDE, INSTANCES, Block, DeviceCode, DeviceFile, UnitHalves
from cu2cl.output.guards import Guards, Vocabulary, drop_needless_guards
from cu2cl.output.layout import Layout, identifier, path_from
from cu2cl.output.plan import free_name
from cu2cl.output.versions import Part, merged
from cu2cl.project.model import Unit
from cu2cl.text.edits import Edit
from cu2cl.text.mapped import concatenated, edited, excerpt, respaced, separated, written
from cu2cl.text.passes import Pass
from cu2cl.text.source import as_source, locate, opening_of
from cu2cl.translation import TranslatedFile

_LINKING_NOTE = "// One OpenCL program, of the sources that use each other's device code."
_INSTANCES_NOTE = "// What one OpenCL program uses of CUDA's libraries, for the types that it uses."
_CHOICES_NOTE = "// What this program takes from the files that it shares with others."


@dataclass(eq=False)
class _Shared:
    """A file that is included."""

    name: PurePosixPath
    place: int  # among all such
    original: DeviceFile
    versions: dict[int, list[Block]] = field(default_factory=dict)  # by program
    parts: list[Part] = field(default_factory=list)


class DeviceFiles:
    def __init__(self, units: Sequence[UnitHalves], layout: Layout) -> None:
        self._layout = layout
        programs = _worth_writing(units)
        self._units, self._programs = list(programs), list(programs.values())
        self._shared: dict[tuple[Path, int], _Shared] = {}  # by original, and which copy it is
        self._guards = Guards([identifier(unit.path.stem) for unit in self._units])
        self._compiled = {unit.unit.path for unit in units}
        self._used = {place for code in self._programs for place in code.used_templates}
        self.main: dict[Unit, PurePosixPath] = {}
        self.notes: list[Diagnostic] = []
        self.instances: dict[str, bytes] = {}  # files for the library's folder, by name
        self._parts: dict[tuple[Path, str], str] = {}

    def write(self) -> list[TranslatedFile]:
        # A unit's own file has the first claim to its name.
        sources = dict.fromkeys(map(self._source, range(len(self._programs))))
        names = {source: self._claim_main(*source) for source in sources}
        for code in self._programs:
            for file in list(code.files.values())[1:]:
                if file.path in self._compiled:
                    self._file_for(file, 0)
        mains = [self._sort(user, names[self._source(user)]) for user in range(len(self._programs))]
        for shared in self._shared.values():
            shared.parts = self._without_needless(merged(shared.versions))
        self._drop_needless_guards(mains)
        included = [self._included(shared) for shared in self._shared.values()]
        return [*self._mains(mains, names), *included]

    def _source(self, user: int) -> tuple[Path, str]:
        """What a program's main file is named after."""
        return self._units[user].path, ".linked" * self._programs[user].is_linked

    def _claim_main(self, path: Path, variant: str) -> PurePosixPath:
        return self._layout.claim(path, ".cl", variant)

    def _sort(self, user: int, main: PurePosixPath) -> list[Block]:
        """Files each of a program's included files under its name, and gives the main one."""
        code = self._programs[user]
        copies: Counter[Path] = Counter()
        own: dict[int, _Shared] = {}
        for index, file in list(code.files.items())[1:]:
            own[index] = self._file_for(file, copies[file.path])
            copies[file.path] += 1
        names = {0: (main, -1)} | {
            index: (shared.name, shared.place) for index, shared in own.items()
        }
        for index, shared in own.items():
            shared.versions[user] = [
                _spelled(b, shared.name, names) for b in code.files[index].blocks
            ]
        return [_spelled(block, main, names) for block in code.files[0].blocks]

    def _file_for(self, file: DeviceFile, copy: int) -> _Shared:
        if (file.path, copy) not in self._shared:
            name = self._layout.claim(file.path, ".cl", f".{copy + 1}" * bool(copy))
            self._shared[file.path, copy] = _Shared(name, len(self._shared), file)
            if copy == 1:
                message = "sources whose device code is linked read this file differently"
                self._note(file, 0, f"{message}: {name.name} is a second translation")
        return self._shared[file.path, copy]

    def _note(self, file: DeviceFile, offset: int, message: str) -> None:
        location = locate(file.path, file.text, offset)
        self.notes.append(Diagnostic(Code.SEVERAL_TRANSLATIONS, message, location))

    def is_outdated(self, note: Diagnostic | None) -> bool:
        """Whether it says that a template is never used, though another unit uses it."""
        return note is not None and note.code is Code.NO_INSTANCE and note.location in self._used

    def _without_needless(self, parts: Sequence[Part]) -> list[Part]:
        """One unit keeps inactive what it has no use for, and another translates it."""
        translated = {part.block.position for part in parts if part.block.names}

        def is_needless(part: Part) -> bool:
            block = part.block
            is_replaced = block.is_inactive and not block.finding and block.position in translated
            return (is_replaced and part.needs_guard) or self.is_outdated(block.finding)

        return [part for part in parts if not is_needless(part)]

    def _drop_needless_guards(self, mains: Sequence[Sequence[Block]]) -> None:
        own = [[Part(block, {user}) for block in main] for user, main in enumerate(mains)]
        for part in (part for shared in self._shared.values() for part in shared.parts):
            for user in part.users:
                own[user].append(part)
        programs = [Vocabulary(*each) for each in zip(self._programs, own, strict=True)]
        files = list(self._shared.values())
        done: dict[_Shared, set[Part]] = {}

        def visit(shared: _Shared) -> set[Part]:
            if shared not in done:
                done[shared] = set()
                reads = {
                    part: visit(files[part.block.included])
                    for part in shared.parts
                    if part.block.included is not None and part.block.included >= 0
                }
                users = {user: programs[user] for user in shared.versions}
                done[shared] = drop_needless_guards(shared.parts, users, reads)
            return done[shared]

        for shared in files:
            visit(shared)

    def _included(self, shared: _Shared) -> TranslatedFile:
        self._note_variants(shared)
        blocks = self._guards.guarded(shared.parts)
        return self._file(shared.name, shared.original, [_body(blocks)])

    def _note_variants(self, shared: _Shared) -> None:
        first: dict[tuple[int, str], Part] = {}
        noted: set[str] = set()
        for part in (
            part for part in shared.parts if part.needs_guard and not part.block.is_instance
        ):
            for name in part.block.names:
                other = first.setdefault((part.block.position, name), part)
                if other.users.isdisjoint(part.users) and name not in noted:
                    noted.update(part.block.names)
                    message = f"sources need different translations of '{name}'"
                    message += f": {shared.name.name} has each under an #ifdef"
                    self._note(shared.original, part.block.position, message)

    def _mains(
        self, mains: Sequence[Sequence[Block]], names: dict[tuple[Path, str], PurePosixPath]
    ) -> Iterator[TranslatedFile]:
        """A source that is compiled twice gets a second file only if it needs one."""
        made: dict[tuple[Path, str], PurePosixPath] = {}
        for user, (unit, code) in enumerate(zip(self._units, self._programs, strict=True)):
            own = [self._instances_part(unit, code.instances)] if code.instances else []
            libraries = separated("\n", map(_library, [*code.libraries, *own]))
            parts = [libraries, _choices(self._guards.of(user)), _body(mains[user])]
            if code.closing:
                parts[-1] = respaced(parts[-1], r"[\r\n]+\Z", "")
                parts.append(_library(self._instances_part(unit, code.closing, CLOSING)))
            key = unit.path, "\0".join(parts)
            if key not in made:
                source = self._source(user)
                made[key] = names.pop(source) if source in names else self._claim_main(*source)
                yield self._file(made[key], code.files[0], parts, is_linking=code.is_linked)
            self.main[unit] = made[key]

    def _instances_part(self, unit: Unit, text: str, ending: str = "") -> str:
        """Names the file for a program's instances of our libraries."""
        if (unit.path, text) not in self._parts:
            wanted = f"{INSTANCES}_{identifier(unit.path.stem)}".lower()
            taken = [each.removesuffix(ending) for each in self._parts.values() if ending in each]
            name = self._parts[unit.path, text] = free_name(wanted, taken, "_") + ending
            guard = f"CU2CL_{name.upper().replace('.', '__')}_CL"
            head = f"{_INSTANCES_NOTE}\n#ifndef {guard}\n#define {guard}"
            self.instances[f"{name}.cl"] = f"{head}\n\n{text}#endif\n".encode("latin-1")
        return self._parts[unit.path, text]

    def _file(
        self,
        name: PurePosixPath,
        file: DeviceFile,
        parts: Sequence[str],
        *,
        is_linking: bool = False,
    ) -> TranslatedFile:
        source = opening_of(file.path, file.text)
        end = len(source.text[: source.opening_comments_end()].rstrip())
        opening: str = excerpt(source.mapped, source.first_offset, end)
        if is_linking:
            opening = written(_LINKING_NOTE, Pass.LINK)
        text = separated(
            "\n\n", filter(None, [opening if opening.strip() not in "".join(parts) else "", *parts])
        )
        text = concatenated(excerpt(text, 0, len(text.rstrip("\r\n"))), "\n")
        if source.newline != "\n":  # what the translator added ends in a bare line feed
            text = respaced(text, "(?<!\r)\n", source.newline)
        return TranslatedFile.of(name, self._layout.relative(file.path), file.text, text)


def _worth_writing(units: Sequence[UnitHalves]) -> dict[Unit, DeviceCode]:
    """Code that is never built is written only to keep declarations that no other has."""
    built = {unit.registration.module for unit in units}
    programs = {unit.unit: unit.device for unit in units if unit.device}
    kept = set().union(*(_declarations(code) for unit, code in programs.items() if unit in built))
    for unit in [unit for unit in programs if unit not in built]:
        own = _declarations(programs[unit])
        if own <= kept:
            del programs[unit]
        kept |= own
    return programs


def _declarations(code: DeviceCode) -> set[tuple[Path, int]]:
    return {
        (file.path, block.position)
        for file in code.files.values()
        for block in file.blocks
        if block.names or block.is_inactive
    }


def _spelled(
    block: Block, includer: PurePosixPath, files: Mapping[int, tuple[PurePosixPath, int]]
) -> Block:
    """With its #include written out, and the place of that file among the shared ones."""
    if block.included is None:
        return block
    name, place = files[block.included]
    directive = written(f'#include "{as_source(path_from(includer, name))}"', Pass.INCLUDE)
    start = block.text.index(INCLUDE)
    return replace(
        block, text=edited(block.text, [Edit(start, start + 1, directive)]), included=place
    )


def _body(blocks: Iterable[Block]) -> str:
    return concatenated(*(text for block in blocks for text in (block.lead, block.text)))


def _choices(guards: Sequence[str]) -> str:
    lines = [_CHOICES_NOTE, *(f"#define {name}" for name in guards)]
    return written("\n".join(lines), Pass.SHARED_FILE) if guards else ""


def _library(name: str) -> str:
    rule = Pass.ALIASING if name == "aliasing" else Pass.PRELUDE
    return written(f'#include "cu2cl/{name}.cl"', rule)
