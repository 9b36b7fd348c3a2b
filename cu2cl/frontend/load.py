"""From a unit on disk to its Program.

A tree node that comes out of a macro has no text of its own to edit. So the macro uses in
device code are expanded, and the unit is parsed again; rendering puts the uses back.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from cu2cl.frontend.bodies.replaced import unapplied_rows
from cu2cl.frontend.entities.instantiations import probes
from cu2cl.frontend.entities.items import Relevance, find_items
from cu2cl.frontend.entities.member_aliases import qualified_aliases
from cu2cl.frontend.entities.member_defaults import device_defaults
from cu2cl.frontend.parser import repairs
from cu2cl.frontend.parser.errors import (
    blame_unsupported,
    parse_errors,
    reject_bad_input,
    report_overlooked,
)
from cu2cl.frontend.parser.keywords import Keywords, missing_keywords
from cu2cl.frontend.parser.parsing import Parse, text_for_clang
from cu2cl.frontend.parser.preprocessing import Preprocessing
from cu2cl.frontend.program import ProgramReader
from cu2cl.project.model import Language, Unit
from cu2cl.rules.model import RuleTable
from cu2cl.text.architecture import architecture
from cu2cl.text.edits import Edit
from cu2cl.text.expansions import File, expand_file
from cu2cl.text.reading import read_saved, read_source
from cu2cl.text.source import Span
from cu2cl.text.spans import SpanIndex
from cu2cl.tree.linkage import ALONE, Surroundings
from cu2cl.tree.program import Program, Role


def load_program(unit: Unit, rules: RuleTable, surroundings: Surroundings = ALONE) -> Program:
    """Raises InputError if the unit does not compile."""
    plain = parse_as_written(unit, rules)
    errors = parse_errors(plain, rules)
    keywords = Keywords([[] for _ in plain.files], errors)
    if unit.language is Language.CUDA:
        keywords = missing_keywords(plain, rules, errors)
    errors = keywords.errors
    reject_bad_input(plain, rules, errors)
    preprocessing = Preprocessing(plain, rules)
    if unit.language is not Language.CUDA:
        program = Program(plain.files, plain.includes, macros=preprocessing.macros)
        blame_unsupported(program, plain, rules, errors)
        _repair(program, plain, rules, keywords)
        return program

    items = find_items(plain)
    regions = {found.span for found in Relevance(plain, preprocessing, items).items}
    indexes = range(len(plain.files))
    for index in indexes[1:]:  # linked units can share a header only if they expand it alike
        others = (surroundings.regions or {}).get(plain.files[index].original.path, ())
        regions.update(Span(index, start, end) for _, start, end in others)
    extra = [probes(plain, preprocessing, items, i) + keywords.insertions[i] for i in indexes]
    while True:
        files = [_expand(plain, preprocessing, i, regions, extra[i]) for i in indexes]
        parse = plain
        if any(file.expansions for file in files):
            parse = Parse(unit, rules, {file.original.path: file for file in files})
        reader = (
            ProgramReader(plain, preprocessing, rules, items, surroundings)
            if parse is plain
            else ProgramReader(
                parse, Preprocessing(parse, rules), rules, find_items(parse), surroundings
            )
        )
        program = reader.read()
        # The tree can lead to a type that no device code names, such as a template's argument.
        missed = {_in_original(parse.files, item.span) for item in program.items}
        done = SpanIndex((region, region) for region in regions)
        missed = {span for span in missed if not done.holding(span)}
        if not any(True for span in missed for _ in preprocessing.uses_in(span)):
            found = errors if parse is plain else parse_errors(parse, rules)
            blame_unsupported(program, parse, rules, found)
            report_overlooked(program)
            _repair(program, plain, rules, keywords)
            program.diagnostics += unapplied_rows(program, rules)
            program.interface.regions = {
                (plain.files[file].original.path, start, end)
                for file, start, end in regions
                if file
            }
            if surroundings.regions is not None:
                _note_meanings(program, preprocessing)
            return program
        regions |= missed


def parse_as_written(unit: Unit, rules: RuleTable) -> Parse:
    source = read_source(unit.path)
    known: dict[Path, File] = {unit.path: File(source, source)}
    while True:
        parse = Parse(unit, rules, known)
        # A header can be put right only once it is known to be included.
        found = {f.original.path: f for f in parse.files if f.original.path not in known}
        is_settled = architecture(f.original for f in parse.files) == parse.architecture
        if (is_settled or not found) and not any(
            text_for_clang(file.parsed) != file.parsed.text
            or read_saved(path).differs
            or rules.users
            for path, file in found.items()
        ):
            return parse
        known |= found


def _repair(program: Program, plain: Parse, rules: RuleTable, keywords: Keywords) -> None:
    headers = (repairs.absent_graphics_header(error.message) for error in keywords.errors)
    absent = {header for header in headers if header}
    for index, file in enumerate(plain.files):
        found = [repairs.with_header(file.parsed, h) for h in plain.added_headers if index == 0]
        found += repairs.without_headers(file.parsed, absent) if absent else ()
        found += keywords.repairs(index, file.parsed)
        program.repairs[index] = [edit for edit, _ in found]
        program.diagnostics += (diagnostic for _, diagnostic in found)
    if plain.unit.language is Language.CUDA:
        for index, edit in (*device_defaults(plain, rules), *qualified_aliases(plain)):
            program.repairs[index].append(edit)


def _expand(
    parse: Parse,
    preprocessing: Preprocessing,
    file: int,
    regions: Iterable[Span],
    extra: list[Edit],
) -> File:
    uses = []
    reached = 0
    for span in sorted(region for region in regions if region.file == file):
        for first, use in preprocessing.uses_in(span):
            if first >= reached:
                uses.append((first, use))
                reached = first + use.consumed
    code = parse.files[file].original.code
    spans = [(code[first].start, code[first + use.consumed - 1].end) for first, use in uses]
    used = SpanIndex((Span(file, *span), span) for span in spans)
    extra = [edit for edit in extra if not used.overlapping(Span(file, edit.start, edit.start))]
    return expand_file(parse.files[file].original, uses, extra)


def _note_meanings(program: Program, preprocessing: Preprocessing) -> None:
    program.meanings = [
        preprocessing.meanings(Span(index, 0, len(file.original.text)))
        for index, file in enumerate(program.files)
    ]
    for item in program.items:
        if item.role is Role.DATA:
            item.meanings = preprocessing.meanings(_in_original(program.files, item.span))


def _in_original(files: Sequence[File], span: Span) -> Span:
    file = files[span.file]
    return Span(span.file, file.to_original(span.start), file.to_original(span.end, is_end=True))
