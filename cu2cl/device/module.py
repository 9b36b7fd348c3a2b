"""Translates the device half of one unit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from cu2cl.device.context import Context, Instance
from cu2cl.device.failures import Failures, short_place
from cu2cl.device.files.assembly import Assembly, assemble
from cu2cl.device.files.blocks import blocks_of
from cu2cl.device.files.build_macros import fixed_macros
from cu2cl.device.files.check import Compiler, find_invalid
from cu2cl.device.files.macro_uses import MacroUses
from cu2cl.device.files.placement import Piece, Placement
from cu2cl.device.files.recursion_text import fold_copies
from cu2cl.device.pointers.spaces import Inference, host_visible_records, infer_address_spaces
from cu2cl.device.preparation.by_value import pass_numbers_by_value
from cu2cl.device.preparation.call_depth import refuse_deep_calls
from cu2cl.device.preparation.groups import simplify_blocks, warn_of_wide_tiles
from cu2cl.device.preparation.recursion import bound_recursion
from cu2cl.device.warps.convergence import converge
from cu2cl.device.warps.spinning import warn_of_spinning
from cu2cl.device.writing.instance_names import name_instances
from cu2cl.device.writing.intrinsics import warn_of_replaced_calls
from cu2cl.device.writing.library_instances import avoid_macros
from cu2cl.device.writing.lowering import Lowered, Lowering
from cu2cl.device.writing.operators import mark_operators
from cu2cl.diagnostics import Code, Diagnostic
from cu2cl.halves import Block
from cu2cl.rules.model import RuleTable
from cu2cl.text.edits import Edit, in_order
from cu2cl.text.mapped import concatenated, excerpt, written
from cu2cl.text.passes import Pass
from cu2cl.text.source import comment
from cu2cl.text.tokens import words
from cu2cl.translation import FixedMacro, Kernel
from cu2cl.tree.dispatch import add_targets
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import Form, Function, Item, Program, Record, Remark, Role


@dataclass(frozen=True)
class DeviceHalf:
    assembly: Assembly
    files: dict[int, tuple[Block, ...]]
    kernels: list[tuple[Function, Kernel]]
    shared_records: list[Record]  # whose size both halves assert
    fixed_macros: tuple[FixedMacro, ...]
    diagnostics: list[Diagnostic]


def translate_device(
    program: Program, rules: RuleTable, remarks: Sequence[Remark], compile_: Compiler
) -> DeviceHalf:
    """`remarks` are warnings from elsewhere, to be marked in the .cl files too."""
    add_targets(program.functions, program.pointers.targets)
    simplify_blocks(program)
    avoid_macros(program)
    pass_numbers_by_value(program)
    context = Context.create(program, rules)
    limits = bound_recursion(context)
    refuse_deep_calls(program)
    inference = infer_address_spaces(context)
    context.instances = inference.instances
    warn_of_replaced_calls(context)
    mark_operators(context)
    summaries = converge(context)  # before naming, since it adds instances
    warn_of_spinning(summaries)
    warn_of_wide_tiles(context)
    name_instances(context)
    marks: dict[int, list[Edit]] = {}
    failures = Failures(context, inference.failures)
    module = _Module(context, inference, Lowering(context, inference, summaries, marks), failures)
    for _ in range(2):  # lowering can warn, and the warning's mark belongs in its result
        marked = [*remarks, *context.remarks]
        marks.clear()
        for remark in marked:
            marks.setdefault(remark.span.file, []).append(_mark(program, remark))
        marks.update({file: in_order(own) for file, own in marks.items()})
        module.lower()
        if len(marked) == len(remarks) + len(context.remarks):
            break
    assembly = module.assemble_what_compiles(compile_)
    return DeviceHalf(
        assembly,
        {file: tuple(blocks_of(context, chunks)) for file, chunks in assembly.files.items()},
        list(module.kernels()),
        [record for _, record in module.shared_records()],
        (*fixed_macros(context, module.lowered, assembly), *limits),
        [*failures.diagnostics(), *(program.diagnose(remark) for remark in context.remarks)],
    )


def _mark(program: Program, remark: Remark) -> Edit:
    file = program.files[remark.span.file]
    offset = file.parsed.comment_place(remark.span.start)
    for expansion in file.expansions_in(offset, offset):
        offset = expansion.end
    text = " " + comment(f"CU2CL {remark.code.number}: {remark.message}")
    return Edit(offset, offset, written(text, Pass.MARK))


class _Module:
    """The pieces of a unit's .cl files."""

    def __init__(
        self, context: Context, inference: Inference, lowering: Lowering, failures: Failures
    ) -> None:
        self._context = context
        self._program = context.program
        self._inference = inference
        self._lowering = lowering
        self._failures = failures
        self._declarations: dict[Item, str] = {}
        self._lowered: dict[str, Lowered] = {}

    @property
    def lowered(self) -> dict[str, Lowered]:
        """The instances that have not failed, in any of the functions that they call."""
        instances = self._context.instances
        return {
            key: text
            for key, text in self._lowered.items()
            if instances[key].function not in self._failures
        }

    def lower(self) -> None:
        """Functions go first, since they may have to name a struct that has no name."""
        for key, instance in self._context.instances.items():
            try:
                self._lowered[key] = self._lowering.instance(instance)
            except UntranslatableError as failure:
                self._failures.add(instance.function, failure)
        for item in self._program.items:
            if item.role is Role.DATA and item.head and not item.failure:
                # A failure here matters only if a function uses the item, and then fails too.
                with suppress(UntranslatableError):
                    self._declarations[item] = self._lowering.declaration(item.head)

    def assemble_what_compiles(self, compile_: Compiler) -> Assembly:
        self._refuse_strays()
        while True:
            assembly = assemble(self._context, *self._pieces())
            invalid = find_invalid(self._context, assembly, compile_) if self.lowered else {}
            if not invalid:
                return assembly
            self._give_up_on(invalid)

    def _refuse_strays(self) -> None:
        """Among another unit's text, a function would get that one's macros."""
        joints = self._program.joints
        if not joints or not joints.clashing_macros:
            return
        uses = MacroUses(self._program)
        for stray in Placement(self._context, self._inference, self.lowered).strays():
            span = stray.function.span or stray.function.item.span
            used = uses.in_expansions(words(self._program.written(span)))
            if clashing := sorted(used & joints.clashing_macros):
                message = (
                    f"it needs a type of another source, where the macro '{clashing[0]}' differs"
                )
                self._failures.add(
                    stray.function, UntranslatableError(message, span, Code.CANNOT_LINK)
                )

    def _give_up_on(self, invalid: Mapping[Instance | Item | None, UntranslatableError]) -> None:
        """Drops declarations first, since a faulty one causes errors in all that follows."""
        items = [owner for owner in invalid if isinstance(owner, Item)]
        instances = [owner for owner in invalid if isinstance(owner, Instance)]
        for item in items:
            del self._declarations[item]
        if not items:
            for instance in instances or [self._context.instances[key] for key in self.lowered]:
                self._failures.add(instance.function, invalid.get(instance) or invalid[None])

    def _pieces(self) -> tuple[dict[Item, list[Piece]], list[Piece], list[Piece]]:
        """Those of each item, and those of our libraries that go before and after them all."""
        texts = dict(self._declarations)
        for item, record in self.shared_records():
            name = self._context.names.of(record.key, record.name)
            check = written(f"\nCU2CL_ASSERT_SIZE({name}, {record.type.size});", Pass.LAYOUT)
            texts[item] = concatenated(texts[item], check)
        lowered = self.lowered
        placement = Placement(self._context, self._inference, lowered)
        of_libraries = placement.library_pieces()
        pieces = fold_copies(self._context, placement.pieces(texts))
        translated = {self._context.instances[key].function.item for key in lowered}
        findings = dict(self._failures.by_item())
        removed = {each.span for each in self._program.lambdas if not each.is_callable}
        for item in self._program.items:
            is_declared_only = not item.body and (item.is_member or item.role is Role.KERNEL)
            leaves_host = item.role in (Role.DEVICE, Role.KERNEL) and not is_declared_only
            is_lost = item.key and leaves_host and item not in translated and item not in pieces
            is_unused = item.span in removed and item not in translated
            if is_lost or is_unused or item in findings:
                pieces.setdefault(item, []).append(self._inactive(item, findings.get(item)))
        return pieces, of_libraries, placement.closing_pieces()

    def shared_records(self) -> list[tuple[Item, Record]]:
        """The records that both halves see, each with the item that defines it."""
        return [
            (item, record)
            for record in host_visible_records(self._program)
            if record.form is not Form.FLOATING and record.name and record.fields and record.span
            for item in self._context.items.holding(record.span)
            if item in self._declarations
        ]

    def _inactive(self, item: Item, finding: Diagnostic | None) -> Piece:
        """Keeps the original where no compiler sees it."""
        file, (_, start, end) = self._program.files[item.span.file], item.span
        own = excerpt(
            file.original.mapped, file.to_original(start), file.to_original(end, is_end=True)
        )
        is_unused = finding is None or finding.code is Code.NO_INSTANCE
        text = written(
            concatenated("#if 0\n", own, "\n#endif"),
            Pass.INACTIVE if is_unused else Pass.UNTRANSLATED,
        )
        if finding is None:
            return Piece(text, is_inactive=True)
        note = comment(f"CU2CL {finding.code.number}: {finding.message} ({short_place(finding)})")
        return Piece(
            concatenated(written(note, Pass.MARK), "\n", text),
            is_inactive=True,
            finding=finding,
        )

    def kernels(self) -> Iterator[tuple[Function, Kernel]]:
        instances = self._context.instances
        done = {instances[key].function: text.kernel for key, text in self.lowered.items()}
        for function in self._program.functions.values():
            if kernel := done.get(function):
                yield function, kernel
            elif function.is_kernel:
                finding = self._failures.of(function)
                failure = f"{short_place(finding)}: {finding.headline}"
                yield function, Kernel(function.name, function.reference, failure=failure)
