"""Translates the device half of one unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cu2cl.device.assembly import Assembly, assemble
from cu2cl.device.build_macros import fixed_macros
from cu2cl.device.check import Compiler, find_invalid
from cu2cl.device.context import Context, Instance
from cu2cl.device.convergence import converge
from cu2cl.device.instance_names import name_instances
from cu2cl.device.lowering import Lowered, Lowering
from cu2cl.device.placement import Piece, place_instances
from cu2cl.device.spaces import host_visible_records, infer_address_spaces
from cu2cl.device.support import warn_of_lockstep
from cu2cl.diagnostics import Code, Diagnostic
from cu2cl.rules.model import RuleTable
from cu2cl.text.edits import Edit
from cu2cl.text.source import Span, comment
from cu2cl.translation import FixedMacro, Kernel
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import Function, Item, Program, Record, Remark, Role


@dataclass(frozen=True)
class DeviceHalf:
    assembly: Assembly
    kernels: list[tuple[Function, Kernel]]
    shared_records: list[Record]  # whose size both halves assert
    fixed_macros: tuple[FixedMacro, ...]
    diagnostics: list[Diagnostic]


def translate_device(
    program: Program, rules: RuleTable, remarks: Sequence[Remark], compile_: Compiler
) -> DeviceHalf:
    """`remarks` are warnings from elsewhere, to be marked in the .cl files too."""
    context = Context.create(program, rules)
    inference = infer_address_spaces(context)
    context.instances = inference.instances
    for instance in context.instances.values():
        warn_of_lockstep(context, instance)
    summaries = converge(context)  # before naming, since it adds instances
    name_instances(context)
    marks: dict[int, list[Edit]] = {}
    module = _Module(context, Lowering(context, inference, summaries, marks), inference.failures)
    for _ in range(2):  # lowering can warn, and the warning's mark belongs in its result
        marked = [*remarks, *context.remarks]
        marks.clear()
        for remark in marked:
            marks.setdefault(remark.span.file, []).append(_mark(program, remark))
        module.lower()
        if len(marked) == len(remarks) + len(context.remarks):
            break
    assembly = module.assemble_what_compiles(compile_)
    return DeviceHalf(
        assembly,
        list(module.kernels()),
        module.shared_records(),
        fixed_macros(context, module.lowered, assembly),
        [*module.diagnostics(), *(program.diagnose(remark) for remark in context.remarks)],
    )


def _mark(program: Program, remark: Remark) -> Edit:
    file = program.files[remark.span.file]
    offset = file.parsed.comment_place(remark.span.start)
    for expansion in file.expansions_in(offset, offset):
        offset = expansion.end
    return Edit(offset, offset, " " + comment(f"CU2CL {remark.code.number}: {remark.message}"))


class _Module:
    """Each kernel stands or falls alone: a failure takes down only the callers of what failed."""

    def __init__(
        self, context: Context, lowering: Lowering, failures: dict[str, UntranslatableError]
    ) -> None:
        self._context = context
        self._program = context.program
        self._lowering = lowering
        self._failures = failures  # by function
        self._declarations: dict[Item, str] = {}
        self.lowered: dict[str, Lowered] = {}

    def lower(self) -> None:
        for item in self._program.items:
            if item.role is Role.DATA and item.head and not item.failure:
                try:
                    self._declarations[item] = self._lowering.declaration(item.head)
                except UntranslatableError:
                    continue  # matters only if a function uses it, which then fails
        for key, instance in self._context.instances.items():
            try:
                _check_nameable(self._program, instance.function)
                self.lowered[key] = self._lowering.instance(instance)
            except UntranslatableError as failure:
                self._failures.setdefault(instance.function.key, failure)
        self._drop_what_failed()

    def _drop_what_failed(self) -> None:
        instances = self._context.instances
        count = None
        while count != len(self._failures):
            count = len(self._failures)
            for instance in instances.values():
                for callee in (instances[key].function.key for key in instance.callees()):
                    if callee in self._failures:
                        self._failures.setdefault(instance.function.key, self._failures[callee])
        kept = (key for key in self.lowered if instances[key].function.key not in self._failures)
        self.lowered = {key: self.lowered[key] for key in kept}

    def assemble_what_compiles(self, compile_: Compiler) -> Assembly:
        while True:
            assembly = assemble(self._context, self._pieces())
            invalid = find_invalid(self._context, assembly, compile_) if self.lowered else {}
            if not invalid:
                return assembly
            declarations = [owner for owner in invalid if owner in self._declarations]
            for item in declarations:
                assert isinstance(item, Item)
                del self._declarations[item]
            if not declarations:  # else they may be the cause of the rest
                blamed = {o: f for o, f in invalid.items() if isinstance(o, Instance)}
                everything = {
                    self._context.instances[key]: invalid.get(None) for key in self.lowered
                }
                for instance, failure in (blamed or everything).items():
                    self._failures.setdefault(
                        instance.function.key, failure or next(iter(invalid.values()))
                    )
                self._drop_what_failed()

    def _pieces(self) -> dict[Item, list[Piece]]:
        pieces = {item: [Piece(text, item)] for item, text in self._declarations.items() if text}
        for record in self.shared_records():
            name = self._context.names.of(record.key, record.name)
            holder = self._holder(record)
            text = f"{pieces[holder][0].text}\nCU2CL_ASSERT_SIZE({name}, {record.type.size});"
            pieces[holder] = [Piece(text, holder)]
        for item, placed in place_instances(
            self._context, self.lowered, self._lowering.needs
        ).items():
            pieces.setdefault(item, []).extend(placed)
        translated = {self._context.instances[key].function.item for key in self.lowered}
        findings = dict(self._findings())
        for item in self._program.items:
            is_lost = item.role is Role.DEVICE or (item.role is Role.KERNEL and item.body)
            if item.key and (
                item in findings or (is_lost and item not in translated and item not in pieces)
            ):
                pieces.setdefault(item, []).append(self._inactive(item, findings.get(item)))
        return pieces

    def _holder(self, record: Record) -> Item:
        return next(
            item for item in self._declarations if record.span and item.span.holds(record.span)
        )

    def shared_records(self) -> list[Record]:
        spans = [item.span for item in self._declarations]
        visible = (r for r in host_visible_records(self._program) if r.name and r.fields)
        return [r for r in visible if r.span and any(span.holds(r.span) for span in spans)]

    def _inactive(self, item: Item, finding: Diagnostic | None) -> Piece:
        """Keeps the original where no compiler sees it."""
        text = f"#if 0\n{self._program.written(item.span)}\n#endif"
        if finding is None:
            return Piece(text)
        return Piece(f"{comment(f'CU2CL {finding.code.number}: {_placed(finding)}')}\n{text}")

    def _findings(self) -> Iterator[tuple[Item, Diagnostic]]:
        """Why each function that is missing from the output is missing."""
        functions = self._program.functions.values()
        failures = {f.item: self._failures[f.key] for f in functions if f.key in self._failures}
        failures |= {
            item: item.failure for item in self._program.items if item.key and item.failure
        }
        fatal = [failure for item, failure in failures.items() if item.role is Role.KERNEL]
        with_instance = {function.item for function in functions}
        for item in self._program.items:
            failure = failures.get(item)
            if failure and (failure in fatal or (item.role is Role.DEVICE and item.body)):
                finding = self._diagnose(failure, item.span)
                yield (
                    item,
                    finding
                    if failure in fatal
                    else replace(finding, code=Code.UNUSED_NOT_TRANSLATED),
                )
            elif (
                item.is_template
                and item.body
                and item.role is not Role.BOTH
                and item not in with_instance
            ):
                message = f"the template '{item.name}' is never used"
                yield item, Diagnostic(Code.NO_INSTANCE, message, self._program.locate(item.span))

    def _diagnose(self, failure: UntranslatableError, fallback: Span) -> Diagnostic:
        return self._program.diagnose(
            Remark(failure.code, failure.message, failure.span or fallback)
        )

    def diagnostics(self) -> list[Diagnostic]:
        found = [finding for _, finding in self._findings()]
        functions = (f for f in self._program.functions.values() if f.is_kernel)
        found += [
            self._diagnose(self._failures[f.key], f.item.span)
            for f in functions
            if f.key in self._failures
        ]
        for item in self._program.items:
            if item.failure and item.has_device_variable:
                found.append(self._diagnose(item.failure, item.span))
        return list(dict.fromkeys(found))

    def kernels(self) -> Iterator[tuple[Function, Kernel]]:
        done = {
            self._context.instances[key].function: text.kernel for key, text in self.lowered.items()
        }
        for function in self._program.functions.values():
            if kernel := done.get(function):
                yield function, kernel
            elif function.is_kernel:
                finding = self._diagnose(self._failures[function.key], function.item.span)
                failure = f"{_where(finding)}: {finding.headline}"
                yield function, Kernel(function.name, function.reference, failure=failure)


def _check_nameable(program: Program, function: Function) -> None:
    for argument in function.template_arguments if function.is_kernel else ():
        record = program.records.get(argument.type.base.key)
        if record and not record.reference:
            message = f"'{record.name}' must be declared outside any function or class to be a kernel's template argument"
            raise UntranslatableError(message, record.span)


def _where(finding: Diagnostic) -> str:
    assert finding.location is not None
    return f"{finding.location.path.name}:{finding.location.line}"


def _placed(finding: Diagnostic) -> str:
    return f"{finding.message} ({_where(finding)})"
