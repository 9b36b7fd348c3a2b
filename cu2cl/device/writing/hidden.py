"""Passes as parameters what OpenCL C 1.2 cannot reach by name.

That is every variable in device memory, shared memory that is declared anywhere but at the top
of a kernel, the log behind printf, the heap, the scratch memory of votes and warp operations,
and PTX's carry flag.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from cu2cl.device.context import Context, Instance, Scope
from cu2cl.device.pointers.flow import home_of
from cu2cl.device.pointers.references import dereference
from cu2cl.device.pointers.spaces import Inference
from cu2cl.device.warps.grids import cooperatively_launched, may_wait_for_blocks
from cu2cl.device.writing.carries import CARRIES, passes_carry
from cu2cl.rules.model import Effect
from cu2cl.rules.ptx import CARRY
from cu2cl.text.edits import Edit, line_start
from cu2cl.text.mapped import written
from cu2cl.text.passes import Pass
from cu2cl.tree.nodes import Kind, Node, Operand, Part, Precedence, Storage, compose, joined
from cu2cl.tree.program import Form, Variable
from cu2cl.tree.types import LOCAL, UCHAR, VOID, Category, Space, Type, pointer_to

DYNAMIC_SHARED, VOTES, WARPS, LOG = "cu2cl_shared", "cu2cl_votes", "cu2cl_warps", "cu2cl_log"
HEAP = "cu2cl_heap"
GRID = "CU2CL_GATHER_GRID"  # no parameter, as the grid's barrier is in the log
_PARAMETERS = {
    VOTES: written(f"__local int *{VOTES}", Pass.SHARED_MEMORY),
    WARPS: written(f"__local cu2cl_warps_t *{WARPS}", Pass.SHARED_MEMORY),
    CARRY: written(f"uint *{CARRY}", Pass.INLINE_PTX),
    DYNAMIC_SHARED: written(f"__local uint4 *{DYNAMIC_SHARED}", Pass.SHARED_MEMORY),
    HEAP: written(f"__global cu2cl_heap_t *{HEAP}", Pass.DEVICE_HEAP),
    LOG: written(f"__global cu2cl_log_t *{LOG}", Pass.DEVICE_LOG),
}
_PASSES = {LOG: Pass.DEVICE_LOG, HEAP: Pass.DEVICE_HEAP}
_DECLARED_BY_KERNELS = {
    VOTES: f"__local int {VOTES}[1];",
    WARPS: "CU2CL_DECLARE_WARPS;",
    CARRY: f"uint {CARRY}[1] = {{0}};",
}
_HIDDEN_STORAGE = (Storage.SHARED, Storage.DEVICE, Storage.CONSTANT, Storage.MANAGED)


@dataclass
class Needs:
    """What an instance and all that it calls use."""

    variables: dict[str, Variable] = field(default_factory=dict)
    services: set[str] = field(default_factory=set)
    has_own_carry: bool = False
    has_independent_blocks: bool = False  # asked only where the source has cooperative launches
    shared_alignment: int = 1  # the strictest that a cast takes for granted

    @property
    def in_device_memory(self) -> list[Variable]:
        return [v for v in self.variables.values() if v.storage is not Storage.SHARED]

    @property
    def ordered_services(self) -> list[str]:
        return [name for name in _PARAMETERS if name in self.services]


def find_needs(context: Context) -> dict[str, Needs]:
    needs: dict[str, Needs] = {}
    is_passed = passes_carry(context)
    cooperative = cooperatively_launched(context.program)
    for key, instance in context.instances.items():
        own = needs[key] = Needs()
        if instance.function.is_kernel and cooperative:
            own.has_independent_blocks = not may_wait_for_blocks(context, instance)
            if instance.function.name in cooperative and not own.has_independent_blocks:
                own.services |= {GRID, LOG}
        for node in instance.nodes():
            if node.kind is Kind.CALL:
                own.variables |= needs[node.key].variables
                own.services |= needs[node.key].services
                own.shared_alignment = max(own.shared_alignment, needs[node.key].shared_alignment)
            elif node.kind is Kind.CAST:
                own.shared_alignment = max(own.shared_alignment, _assumed_alignment(node))
            elif node.kind is Kind.NAME and node.storage in _HIDDEN_STORAGE:
                own.variables[node.key] = context.program.variables[node.key]
            elif node.kind is Kind.NAME and node.storage is Storage.DYNAMIC_SHARED:
                own.services.add(DYNAMIC_SHARED)
            if not (effects := context.effects(node)):
                continue
            own.services |= {HEAP} if Effect.HEAP in effects else set()
            own.services |= {LOG} if Effect.LOG in effects else set()
            own.services |= {VOTES} if effects & {Effect.VOTE, Effect.SHARED_ADDRESS} else set()
            own.services |= {CARRY} if is_passed and effects & CARRIES else set()
            own.has_own_carry |= not is_passed and bool(effects & CARRIES)
            own.services |= {GRID, LOG} if Effect.GRID in effects else set()
            own.services |= {WARPS} if Effect.WARP in effects else set()
    return needs


def _assumed_alignment(cast: Node) -> int:
    """What a cast of a pointer into shared memory asks for beyond the type that it starts from."""
    source, target = cast.only.type.inner, cast.type.inner
    if not (source and target and Space.LOCAL in cast.type.spaces):
        return 1
    return target.alignment if target.alignment > source.alignment else 1


class HiddenVariables:
    """How one instance receives, declares and hands on what it needs."""

    def __init__(
        self, scope: Scope, instance: Instance, needs: dict[str, Needs], inference: Inference
    ) -> None:
        self._scope = scope
        self._context = scope.context
        self._instance = instance
        self._all_needs = needs
        self.needs = needs[instance.key]
        self._inference = inference
        self._is_kernel = instance.function.is_kernel
        top = instance.tree.children[-1].children if self._is_kernel else ()
        declared = (v for s in top if s.kind is Kind.DECLARATION for v in s.children)
        self._in_place = {v.key for v in declared if v.storage is Storage.SHARED}
        self._names = self._choose_names()

    def _choose_names(self) -> dict[str, str]:
        """A variable keeps its name, unless something else in this function has it too."""
        owners: dict[str, set[str]] = {}
        for node in self._instance.tree.walk():
            if node.name and node.kind not in (Kind.MEMBER, Kind.DESIGNATED):
                owners.setdefault(node.name, set()).add(node.key)
        names = {}
        for key, variable in self.needs.variables.items():
            others = owners.setdefault(variable.name, set()) - {key}
            is_free = not others and variable.name not in self._context.names.spellable
            is_free &= variable.name not in self._context.program.macros
            is_free &= not self._is_opaque(variable)  # its name goes to the typed pointer
            keeps = is_free or key in self._in_place
            own_name = self._context.lexicon.own_name(variable.name)
            names[key] = own_name if keeps else self._context.names.spare(key, variable.name)
            owners[variable.name].add(key)
        return names

    def _is_opaque(self, variable: Variable) -> bool:
        """Whether it travels as bytes, because only its own function knows its type."""
        program = self._context.program
        record = program.records.get(variable.type.base.key)
        span = record.span if record and variable.key not in self._in_place else None
        is_own = record is not None and record.form is not Form.FLOATING
        return (
            is_own
            and span is not None
            and any(i.body and i.body.holds(span) for i in self._context.items.holding(span))
        )

    def _type(self, variable: Variable) -> Type:
        return self._inference.qualify_variable(variable.key, variable.storage, variable.type)

    def _carried_type(self, variable: Variable) -> Type:
        if self._is_opaque(variable):
            return Type(Category.ARRAY, inner=UCHAR, count=variable.type.size)
        return self._type(variable)

    def pointer_type(self, variable: Variable) -> Type:
        """The type of the parameter that carries a variable."""
        return _pointer(variable, self._carried_type(variable))

    def name(self, variable: Variable) -> str:
        return self._names[variable.key]

    def _is_own(self, variable: Variable) -> bool:
        return self._is_kernel and variable.storage is Storage.SHARED

    def variable_parameters(self) -> list[str]:
        variables = [v for v in self.needs.variables.values() if not self._is_own(v)]
        return [
            written(self._scope.printer.declare(self.pointer_type(v), self.name(v)), _rule(v))
            for v in variables
        ]

    def service_parameters(self) -> list[str]:
        own = _DECLARED_BY_KERNELS if self._is_kernel else {}
        return [_PARAMETERS[name] for name in self.needs.ordered_services if name not in own]

    def _alignment_for_casts(self, variable: Variable) -> int:
        """Under nvcc an array of bytes mostly lies where words can be read from it. Not so here."""
        wanted = self.needs.shared_alignment
        return wanted if variable.type.size >= wanted else 1

    def _aligned(self, declared: Node) -> Node:
        if declared.key not in self._in_place or declared.span is None:
            return declared
        variable = self._context.program.variables[declared.key]
        alignment, end = self._alignment_for_casts(variable), declared.span.end
        if alignment <= _declared_alignment(variable):
            return declared
        return declared.edited(Edit(end, end, f" CU2CL_ALIGN({alignment})"))

    def prologue(self) -> Iterator[str]:
        for key, variable in self.needs.variables.items():
            if self._is_own(variable) and key not in self._in_place:
                type_ = self._carried_type(variable)
                text = self._scope.printer.declare(type_, self.name(variable), LOCAL)
                alignment = max(_declared_alignment(variable), self._alignment_for_casts(variable))
                yield text + (f" CU2CL_ALIGN({alignment});" if alignment > type_.alignment else ";")
        for service, declaration in _DECLARED_BY_KERNELS.items():
            if self._is_kernel and service in self.needs.services:
                yield declaration
        if self.needs.has_own_carry:
            yield _DECLARED_BY_KERNELS[CARRY]
        nodes = [n for n in self._instance.tree.walk() if n.storage is Storage.DYNAMIC_SHARED]
        declared = {node.key for node in nodes if node.kind is Kind.VARIABLE}
        for key in dict.fromkeys(node.key for node in nodes if node.key not in declared):
            yield self._view(self._context.program.variables[key])

    def _is_viewed(self, variable: Variable) -> bool:
        """Whether it is declared as a typed pointer into untyped memory."""
        return variable.storage is Storage.DYNAMIC_SHARED or self._is_opaque(variable)

    def _view(self, variable: Variable) -> str:
        type_ = _pointer(variable, self._type(variable))
        declare, name = self._scope.printer.declare, self._context.lexicon.own_name(variable.name)
        memory = self._names.get(variable.key, DYNAMIC_SHARED)
        return f"{declare(type_, name)} = ({declare(type_)}){memory};"

    def lower(self, node: Node) -> Node:
        """Rewrites one node whose children are done."""
        if node.kind is Kind.NAME and node.key in self._context.program.variables:
            return self._use(node, self._context.program.variables[node.key])
        if node.kind is Kind.CONVERT and node.only.bare.op == "whole":
            return node.with_children([node.only.bare.only.only])
        if node.kind is Kind.DECLARATION:
            return self._declaration(node)
        if node.kind is Kind.CALL:
            return self._call(node)
        return node

    def _use(self, node: Node, variable: Variable) -> Node:
        is_viewed = self._is_viewed(variable)
        name = self._context.lexicon.own_name(variable.name) if is_viewed else self.name(variable)
        node = self._scope.spelled(node, written(name, _rule(variable)))
        if self._is_own(variable) and not is_viewed:
            return node
        pointer = replace(node, type=_pointer(variable, self._type(variable)))
        if not variable.type.is_array:
            return dereference(pointer, _rule(variable))
        whole = Node(Kind.CAST, pointer_to(node.type, pointer.type.spaces), (pointer,))
        return replace(dereference(whole, _rule(variable)), op="whole")

    @cached_property
    def _used(self) -> set[str]:
        return {part.key for part in self._instance.tree.walk() if part.kind is Kind.NAME}

    def _declaration(self, node: Node) -> Node:
        variables = self._context.program.variables
        moved = [c for c in node.children if c.key in variables and c.key not in self._in_place]
        if not moved:
            return node.map(self._aligned) if self.needs.shared_alignment > 1 else node
        viewed = [variables[v.key] for v in moved if v.key in self._used]
        views = " ".join(self._view(variable) for variable in viewed if self._is_viewed(variable))
        text = views or f"/* {', '.join(v.name for v in moved)}: declared by the kernel */"
        tags = [child for child in node.children if child.kind in (Kind.RECORD, Kind.ENUM)]
        types = [replace(node, children=(*tags, replace(moved[0], op="host")))] if tags else []
        return compose(
            Kind.TEXT, VOID, *types, " " * bool(tags) + text, rule=_rule(variables[moved[0].key])
        )

    def _laid_out(self, arguments: list[Node]) -> Iterator[Part]:
        """An argument that began a line still does."""
        for index, argument in enumerate(arguments):
            place = argument.place
            text = self._context.program.source(place).text if place else ""
            start = text[line_start(text, place.start) : place.start] if place else "x"
            begins_line = not start.strip() and (index == 0 or arguments[index - 1].place)
            yield "," * bool(index) + (f"\n{start}" if begins_line and index else " " * bool(index))
            yield argument

    def _call(self, call: Node) -> Node:
        """Names the instance, and adds default arguments and hidden ones."""
        needs = self._all_needs[call.key]
        hidden = [
            written(
                "&" * (self._is_own(v) and not self._carried_type(v).is_array) + self.name(v),
                _rule(v),
            )
            for v in needs.variables.values()
        ]
        hidden += (
            written(service, _PASSES.get(service, Pass.SHARED_MEMORY))
            for service in needs.ordered_services
        )
        added = [compose(Kind.TEXT, VOID, text) for text in hidden]
        name = written(self._context.instances[call.key].name, Pass.INSTANCE)
        if call.name_span is None:
            arguments = self._laid_out([*call.children, *added])
            return compose(Kind.TEXT, call.type, name, "(", *arguments, ")")
        given = [child for child in call.children if child.place]
        added = [child for child in call.children if not child.place] + added
        if added:
            end = call.text_span.end - 1
            parts = joined([Operand(child, Precedence.ASSIGNMENT) for child in added])
            extra = compose(Kind.TEXT, VOID, ", " * bool(given), *parts)
            call = replace(
                call, children=(*given, extra.at(call.text_span._replace(start=end, end=end)))
            )
        assert call.name_span is not None
        if self._scope.rewrite(call.name_span) != name:
            return call.edited(Edit(call.name_span.start, call.name_span.end, name))
        return call


def _declared_alignment(variable: Variable) -> int:
    return max(variable.alignment, variable.type.alignment)


def _rule(variable: Variable) -> Pass:
    is_shared = variable.storage in (Storage.SHARED, Storage.DYNAMIC_SHARED)
    return Pass.SHARED_MEMORY if is_shared else Pass.DEVICE_VARIABLE


def _pointer(variable: Variable, type_: Type) -> Type:
    """A pointer to a variable of this type, or for an array to its first element."""
    target = type_.element if type_.is_array else type_
    is_constant = variable.storage is Storage.CONSTANT
    pointer = pointer_to(_const(target) if is_constant else target, home_of(variable.storage))
    return replace(pointer, restrict=is_constant)


def _const(type_: Type) -> Type:
    return (
        replace(type_, inner=_const(type_.element))
        if type_.is_array
        else replace(type_, const=True)
    )
