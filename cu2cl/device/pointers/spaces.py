"""Infers address spaces, and makes an instance of each function for each way it is called."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cu2cl import limits
from cu2cl.device.context import Context, Instance
from cu2cl.device.pointers.flow import (
    INTEGERS,
    MEMORY,
    Call,
    Cell,
    ChangedCalls,
    Flow,
    field_cell,
    fresh,
)
from cu2cl.device.pointers.in_place import build_in_place, has_place
from cu2cl.device.pointers.references import lower_references
from cu2cl.device.pointers.sequencing import sequence_assignments
from cu2cl.device.pointers.support import check_supported
from cu2cl.diagnostics import Code
from cu2cl.tree.nodes import Kind, Node, Storage, UntranslatableError
from cu2cl.tree.program import Function, Program, Record, Role
from cu2cl.tree.types import CONSTANT, GLOBAL, PRIVATE, Spaces, Type

Signature = tuple[Spaces, ...]  # one entry for each pointer in each parameter


@dataclass(frozen=True)
class _Summary:
    instance: Instance
    parameters: Signature
    result: Signature


@dataclass
class Inference:
    instances: dict[str, Instance]
    failures: dict[str, UntranslatableError]  # by function
    shared: dict[str, Spaces]

    def qualify_variable(self, key: str, storage: Storage, type_: Type) -> Type:
        levels = range(len(type_.pointers()))
        if storage is Storage.FILE_CONSTANT:
            return type_.with_spaces([CONSTANT for _ in levels])
        names = [f"{key}/{level}" if storage is Storage.SHARED else MEMORY for level in levels]
        return type_.with_spaces([self.shared.get(name) or GLOBAL for name in names])

    def qualify_field(self, record: Record, name: str, type_: Type, *, in_union: bool) -> Type:
        levels = range(len(type_.pointers()))
        names = [MEMORY if in_union else field_cell(record.key, name, level) for level in levels]
        return type_.with_spaces([self.shared.get(name) or GLOBAL for name in names])


def infer_address_spaces(context: Context) -> Inference:
    """Solves the whole unit again while what is known about fields and memory still grows."""
    program = context.program
    trees: dict[str, Node] = {}
    failures: dict[str, UntranslatableError] = {}
    for key, function in program.functions.items():
        try:
            trees[key] = lower_references(check_supported(context, function))
        except UntranslatableError as failure:
            failures[key] = failure
    trees = sequence_assignments(program, build_in_place(program, trees, failures))
    shared = {MEMORY: GLOBAL, INTEGERS: GLOBAL}
    for record in host_visible_records(program):
        for member in record.fields:
            levels = range(len(member.type.pointers()))
            shared |= {field_cell(record.key, member.name, level): GLOBAL for level in levels}
    shared = _without_guessing(program, trees, failures, shared)
    while True:
        solver = _Solver(program, trees, dict(failures), dict(shared))
        instances = solver.solve_all()
        found = solver.shared
        if found == shared | {name: frozenset() for name in found if name not in shared}:
            found = {name: spaces or GLOBAL for name, spaces in found.items()}
        if found == shared:
            return Inference(instances, solver.failures, shared)
        shared = {name: spaces for name, spaces in found.items() if spaces}


def _without_guessing(
    program: Program,
    trees: dict[str, Node],
    failures: dict[str, UntranslatableError],
    shared: dict[str, Spaces],
) -> dict[str, Spaces]:
    """What is surely stored in each field. A method may be solved before the code that sets it."""
    fields = (
        field_cell(record.key, member.name, 0)
        for record in program.records.values()
        for member in record.fields
        if member.type.pointers()
    )
    is_open = any(name not in shared for name in fields)
    while is_open:
        solver = _Solver(program, trees, dict(failures), dict(shared), guesses=False)
        solver.solve_all()
        found = {name: spaces for name, spaces in solver.shared.items() if spaces}
        is_open, shared = found != shared, found
    return shared


def host_visible_records(program: Program) -> list[Record]:
    """The records that the host may fill: those in arguments, in variables or behind casts."""
    pending = [v.type for v in program.variables.values() if v.storage is not Storage.SHARED]
    for function in program.functions.values():
        if function.tree:
            pending += [p.type for p in function.tree.children[:-1] if function.is_kernel]
            pending += [
                n.type for n in function.tree.walk() if n.kind is Kind.CAST and n.type.inner
            ]
    found: dict[str, Record] = {}
    while pending:
        base = pending.pop().base
        if base.is_record and base.key not in found:
            found[base.key] = program.records[base.key]
            pending += [member.type for member in found[base.key].fields]
    return list(found.values())


class _Solver:
    def __init__(
        self,
        program: Program,
        trees: dict[str, Node],
        failures: dict[str, UntranslatableError],
        shared: dict[str, Spaces],
        *,
        guesses: bool = True,
    ) -> None:
        self._guesses = guesses
        self._program = program
        self._trees = trees
        self.failures = failures
        self.shared = shared
        self._summaries: dict[str, dict[Signature, _Summary]] = {}
        self._instances: dict[str, Instance] = {}
        self._active: set[str] = set()

    def solve_all(self) -> dict[str, Instance]:
        """Starts from the kernels, then from each function that they leave unused."""
        functions = list(self._program.functions.values())
        others = [f for f in reversed(functions) if not f.is_kernel]
        used: dict[str, Instance] = {}
        reached: set[str] = set()
        for function in [*(f for f in functions if f.is_kernel), *others]:
            is_optional = function.item.role is Role.BOTH and function.item.is_template
            is_optional |= function.is_part and not function.is_kernel
            if (
                function.key not in reached
                and not is_optional
                and (self._guesses or function.is_kernel)
            ):
                try:
                    summary = self._solve(function, self._default_signature(function))
                except UntranslatableError:
                    continue
                if self._guesses:
                    self._collect(summary.instance, used, reached)
        return used

    def _collect(self, instance: Instance, used: dict[str, Instance], reached: set[str]) -> None:
        if instance.key not in used:
            for key in instance.callees():
                self._collect(self._instances[key], used, reached)
            used[instance.key] = instance
            reached.add(instance.function.key)

    def _default_signature(self, function: Function) -> Signature:
        signature: list[Spaces] = []
        if function.key in self._trees and has_place(self._trees[function.key]):
            signature.append(PRIVATE)
        for parameter in function.tree.children[:-1] if function.tree else ():
            if parameter.type.is_reference:
                signature.append(GLOBAL if function.is_kernel else PRIVATE)
            signature += [GLOBAL] * len(parameter.type.pointers())
        return tuple(signature)

    def _solve(self, function: Function, signature: Signature) -> _Summary:
        if function.key in self.failures:
            raise self.failures[function.key]
        summaries = self._summaries.setdefault(function.key, {})
        if signature not in summaries:
            self._active.add(function.key)
            try:
                self._check_room(function, len(summaries))
                summary = self._solve_anew(function, signature)
            except UntranslatableError as failure:
                self.failures[function.key] = failure
                raise
            finally:
                self._active.remove(function.key)
            summaries[signature] = summaries.setdefault(summary.parameters, summary)
            self._instances.setdefault(summary.instance.key, summary.instance)
        return summaries[signature]

    def _check_room(self, function: Function, variants: int) -> None:
        room = limits.SPARE_VARIANTS + limits.VARIANTS_PER_FUNCTION * len(self._trees)
        if variants >= limits.MOST_VARIANTS:
            message = f"it is called with over {limits.MOST_VARIANTS} mixes of address spaces"
        elif variants and len(self._instances) >= room:
            message = f"the functions are called with over {room:,} mixes of address spaces in all"
        else:
            return
        raise UntranslatableError(message, function.item.span, Code.OVER_LIMIT)

    def _solve_anew(self, function: Function, signature: Signature) -> _Summary:
        tree = self._trees[function.key]
        flow = Flow(self._program, self.shared, fresh(tree.type))
        parameters = [flow.variable(parameter) for parameter in tree.children[:-1]]
        cells = [cell for levels in parameters for cell in levels]
        for cell, spaces in zip(cells, signature, strict=True):
            cell.add(spaces)
        for levels in parameters if function.is_kernel else ():
            for cell in levels[1:]:
                cell.unify(flow.shared_cell(MEMORY))
        for child in tree.children:
            flow.visit(child)
        flow.levels[tree] = flow.result
        self._settle(flow)
        for name, cell in flow.shared.items():
            self.shared[name] = self.shared.get(name, frozenset()) | cell.spaces
        found = _spaces(cells)
        key = function.key + "".join(
            " " + "|".join(sorted(s.value for s in each)) for each in found
        )
        instance = Instance(key, function, _annotate(tree, flow) if self._guesses else tree)
        return _Summary(instance, found, _spaces(flow.result))

    def _settle(self, flow: Flow) -> None:
        """Follows calls until nothing changes. A pointer that nothing reaches is then global."""
        changed = ChangedCalls(flow.calls)
        outermost = (levels[0] for call in flow.calls for levels in call.parameters if levels)
        while True:
            for call in changed.until_settled():
                self._follow(call)
            if not self._guesses:
                return
            if blocked := next((cell for cell in outermost if not cell.spaces), None):
                blocked.add(GLOBAL)
                continue
            empty = [cell for levels in flow.levels.values() for cell in levels if not cell.spaces]
            if not empty:
                return
            for cell in empty:
                cell.add(cell.spaces or GLOBAL)

    def _follow(self, call: Call) -> None:
        signature = _spaces(call.cells)
        if signature == call.solved_for or not all(p[0].spaces for p in call.parameters if p):
            return
        if call.node.key in self._active:
            raise UntranslatableError("recursion is not supported in OpenCL C", call.node.where)
        summary = self._solve(self._program.functions[call.node.key], signature)
        call.solved_for, call.instance = signature, summary.instance.key
        cells = [*call.cells, *call.result]
        for cell, spaces in zip(cells, summary.parameters + summary.result, strict=True):
            cell.add(spaces)


def _spaces(cells: Sequence[Cell]) -> Signature:
    return tuple(cell.spaces for cell in cells)


def _annotate(tree: Node, flow: Flow) -> Node:
    """Writes the solution into the types, with a conversion wherever a pointer gains a tag."""
    targets = {call.node: call.instance for call in flow.calls}

    def annotate(old: Node) -> Node:
        node = old.map(annotate)
        if old in flow.levels:
            node = replace(node, type=node.type.with_spaces(_spaces(flow.levels[old])))
        if old in targets:
            node = replace(node, key=targets[old])
        wanted = flow.wanted[old].spaces if old in flow.wanted else frozenset()
        if len(wanted) > 1 and node.type.is_pointer and not node.type.is_tagged:
            return Node(Kind.CONVERT, replace(node.type, spaces=wanted), (node,))
        return node

    return annotate(tree)
