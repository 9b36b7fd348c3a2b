"""Finds the writes that another lane sees in time only because a warp moves in step.

Whether a thread reads what a neighbour wrote cannot be decided in general. This follows each
kernel through its calls, and compares the accesses that no barrier parts. A write that is picked
needlessly costs only time.
"""

from typing import NamedTuple

from cu2cl import limits
from cu2cl.device.context import Context, Instance
from cu2cl.device.places import local_key, spaces_of
from cu2cl.device.warps.phases import find_filling_loops
from cu2cl.device.warps.sums import WARP_SIZE, Sum, Sums, Term, file_constants
from cu2cl.device.warps.uniformity import Summaries
from cu2cl.diagnostics import Code
from cu2cl.rules.model import Effect
from cu2cl.tree import build
from cu2cl.tree.nodes import ACCESSES, Kind, Node
from cu2cl.tree.types import Space

_WRITES = (Kind.ASSIGN, Kind.INCREMENT)


class _Guard(NamedTuple):
    """A condition that only some threads meet."""

    value: Sum
    skips: bool  # it has the form of `t % 4 == 0`


class _Access(NamedTuple):
    address: Sum
    size: int
    name: str  # of the array or pointer that it is written with
    is_volatile: bool
    is_global: bool
    guards: frozenset[_Guard]
    folds_into: Sum | None  # where the assignment that it is part of writes
    is_settled: bool  # its address is not one that moves on from barrier to barrier
    write: Node | None = None
    is_atomic: bool = False
    is_fenced: bool = False  # by __threadfence_block(), since it was made


def find_lockstep_writes(context: Context) -> set[Node]:
    """Assignments, increments, atomic operations and whole loops, in the plain trees."""
    relevant: set[Node] = set()
    for instance in context.instances.values():
        _mark_relevant(context, instance.tree, relevant)
    constants = file_constants(context)
    moving = _changed_between_barriers(context)
    found = find_filling_loops(context, constants)
    for instance in context.instances.values():
        if instance.function.is_kernel and instance.tree in relevant:
            found |= _Walk(context, relevant, constants, moving).kernel(instance)
    ours = (i.tree for i in context.instances.values() if i.function.is_of_header_library)
    return found.difference(*(tree.walk() for tree in ours))  # which never rely on lockstep


def _changed_between_barriers(context: Context) -> set[str]:
    """The variables that loops with barriers change, such as the index of a double buffer."""
    summaries = Summaries.of(context)
    changed: set[str] = set()
    pending = [context.instances[key].tree for key in summaries.with_barriers]
    in_loop: set[Node] = set()
    while pending:
        node = pending.pop()
        if node.kind is Kind.LOOP and not summaries.has_barrier(node):
            continue
        if node.kind is Kind.LOOP or node in in_loop:
            in_loop.update(node.children)
            changed |= {local_key(node.only)} if node.kind in _WRITES else set()
        pending += node.children
    return changed


def _mark_relevant(context: Context, tree: Node, relevant: set[Node]) -> None:
    """Adds the nodes that hold an access or a barrier. Callees must come first."""
    for node in reversed(list(tree.walk())):
        callee = context.instances[node.key].tree if node.kind is Kind.CALL else None
        is_event = node.kind is Kind.INTRINSIC or _is_watched(node)
        if is_event or callee in relevant or not relevant.isdisjoint(node.children):
            relevant.add(node)


def _is_watched(node: Node) -> bool:
    """Whether it is an object in shared memory, or a volatile one in global memory."""
    if (node.kind is not Kind.NAME and node.kind not in ACCESSES) or node.type.is_array:
        return False
    spaces = spaces_of(node)
    return Space.LOCAL in spaces or (node.type.volatile and Space.GLOBAL in spaces)


def _is_shared_atomic(node: Node) -> bool:
    is_atomic = node.kind is Kind.INTRINSIC and node.name.startswith("atomic")
    return is_atomic and Space.LOCAL in node.only.type.spaces


class _Walk:
    def __init__(
        self, context: Context, relevant: set[Node], constants: dict[str, Node], moving: set[str]
    ) -> None:
        self._context = context
        self._relevant = relevant
        self._constants = constants
        self._moving = moving
        self._open: list[_Access] = []  # made since the last barrier
        self._barriers = 0
        self._visits = 0
        self._is_cut_short = False
        self._guards: frozenset[_Guard] = frozenset()
        self._target: Sum | None = None
        self._found: set[Node] = set()

    def kernel(self, kernel: Instance) -> set[Node]:
        self._visit(kernel.tree, Sums(self._context, kernel.tree, self._constants))
        nodes = self._context.reachable_nodes(kernel)
        if self._is_cut_short and any(_is_watched(n) or _is_shared_atomic(n) for n in nodes):
            message = "this kernel has too many paths to tell which writes rely on lockstep"
            where = kernel.tree.where or kernel.function.item.span
            self._context.warn(Code.WARP_SYNCHRONOUS, message, where)
        return self._found

    def _may_follow(self) -> bool:
        """Asked before each call and each second round, since those can double the paths."""
        self._is_cut_short = self._visits >= limits.MOST_LOCKSTEP_STEPS
        return not self._is_cut_short

    def _visit(self, node: Node, sums: Sums) -> None:
        if node not in self._relevant or node.kind is Kind.SIZEOF:
            return
        self._visits += 1
        if node.kind is Kind.IF:
            self._branches(node, sums)
        elif node.kind in _WRITES and _is_watched(node.only.bare):
            self._write(node, sums)
        elif node.kind is Kind.ADDRESS or _is_watched(node):
            self._locate(node.only if node.kind is Kind.ADDRESS else node, sums)
            if node.kind is not Kind.ADDRESS:
                self._add(self._access(node, sums))
        else:
            for child in self._rounds(node) if node.kind is Kind.LOOP else node.children:
                self._visit(child, sums)
            self._call(node, sums)

    def _rounds(self, loop: Node) -> list[Node]:
        """Its parts in the order in which they run, twice round if there is time."""
        start, condition, step, body = loop.children
        rounds = [body, step, condition] * (2 if self._may_follow() else 1)
        return rounds if loop.op == "do" else [start, condition, *rounds]

    def _locate(self, place: Node, sums: Sums) -> None:
        """Visits what is read to find an object."""
        place = place.bare
        if place.kind is Kind.MEMBER and place.op == ".":
            self._locate(place.only, sums)
        else:
            for child in place.children:
                self._visit(child, sums)

    def _branches(self, node: Node, sums: Sums) -> None:
        condition, *arms = node.children
        self._visit(condition, sums)
        before, guards, barriers = self._open, self._guards, self._barriers
        if (value := sums.value(condition)).per_thread:
            self._guards |= {_Guard(value, any(n.op in ("%", "&") for n in condition.walk()))}
        added: list[_Access] = []
        known = set(before)
        for arm in arms:
            self._open = before
            self._visit(arm, sums)
            added += [access for access in self._open if access not in known]
        self._open = _latest([*(before if barriers == self._barriers else ()), *added])
        self._guards = guards

    def _call(self, node: Node, sums: Sums) -> None:
        if node.kind is Kind.CALL:
            tree = self._context.instances[node.key].tree
            if tree in self._relevant and self._may_follow():
                arguments = [sums.value(argument) for argument in node.children]
                self._visit(tree, Sums(self._context, tree, self._constants, arguments))
        elif Effect.BARRIER in self._context.effects(node):
            self._open = []
            self._barriers += 1
        elif _is_shared_atomic(node):
            access = self._access(build.target(node.only), sums)._replace(is_atomic=True)
            self._add(access)
            self._add(access._replace(write=node))
        elif node.kind is Kind.INTRINSIC and node.name == "__threadfence_block":
            self._open = [access._replace(is_fenced=True) for access in self._open]

    def _write(self, node: Node, sums: Sums) -> None:
        place, outer = node.only.bare, self._target
        self._target = sums.address(place)
        for value in node.children[1:]:
            self._visit(value, sums)
        self._locate(place, sums)
        if node.op != "=":
            self._add(self._access(place, sums))
        self._add(self._access(place, sums)._replace(write=node))
        self._target = outer

    def _access(self, place: Node, sums: Sums) -> _Access:
        name = next((part.key for part in place.walk() if part.kind is Kind.NAME), "")
        address = sums.address(place)
        return _Access(
            address,
            place.type.size or 1,
            name,
            is_volatile=place.type.volatile,
            is_global=Space.LOCAL not in spaces_of(place),
            guards=self._guards,
            folds_into=self._target,
            is_settled=all(self._moving.isdisjoint(term.changes) for term, _ in address.terms),
        )

    def _add(self, access: _Access) -> None:
        for earlier in self._open:
            is_found = (earlier.write or access.write) in self._found
            if is_found or (access.is_atomic and (earlier.is_atomic or access.write)):
                continue
            if earlier.write and not access.write and _is_read_by_another(earlier, access):
                self._found.add(earlier.write)
            elif access.write and not earlier.write and _overwrites_anothers(access, earlier):
                self._found.add(access.write)
        if access not in self._open:
            self._open = _latest([*self._open, access])


def _latest(accesses: list[_Access]) -> list[_Access]:
    return accesses[-limits.MOST_OPEN_ACCESSES :]


def _is_read_by_another(write: _Access, read: _Access) -> bool:
    gap = read.address - write.address
    if gap.part(lambda term: term.is_base):
        return False
    if gap == Sum():
        may_differ = write.is_volatile or write.is_atomic or not write.guards <= read.guards
        return may_differ and not write.is_global and not _is_own(write)
    if _are_neighbours(write, read, folds=read.folds_into == write.address):
        return True
    if write.is_global:
        return False
    if write.is_fenced or (write.is_volatile and read.is_volatile):
        return True
    is_near = write.name == read.name or (
        not gap.part(lambda term: not term.per_thread and not term.changes)
        and abs(gap.constant) < 2 * WARP_SIZE * write.size
    )
    return is_near and _cross_lanes(write, read)


def _overwrites_anothers(write: _Access, read: _Access) -> bool:
    """Whether a lane may still have to read what another is about to replace."""
    gap = read.address - write.address
    if read.is_atomic:
        return False
    if gap == Sum():  # all the lanes of `count += n` add once between them
        return bool(read.folds_into) and not (write.is_global or write.guards or _is_own(write))
    if gap.part(lambda term: term.is_base):
        return False
    # In `if (t < half) s[t] += s[t + half]`, those that are read do not write.
    is_ahead = gap.constant >= 0 and all(factor > 0 for _, factor in gap.terms)
    if any(is_ahead or guard.skips for guard in write.guards):
        return False
    if _are_neighbours(write, read, folds=read.folds_into == write.address):
        return True
    if write.name == read.name and not write.is_global and _are_permuted(write, read):
        return True
    is_marked = write.is_volatile and read.is_volatile and not write.is_global
    return is_marked and _cross_lanes(write, read)


def _are_permuted(write: _Access, read: _Access) -> bool:
    """As in `s[to[t]] = s[t]`, `s[t] = s[from[t]]` and `s[t] = s[t ^ 1]`."""
    sides = [access.address.part(lambda term: term.per_thread) for access in (write, read)]
    if any(len(side) != 1 for side in sides) or sides[0] == sides[1]:
        return False
    (one,), (other,) = sides
    is_one_statement = read.folds_into == write.address and not (one.changes or other.changes)
    return one.is_loaded != other.is_loaded or is_one_statement


def _is_own(access: _Access) -> bool:
    """Whether each lane has an address of its own, rather than its row's or its warp's."""
    own = access.address.part(lambda term: term.per_thread)
    return any(not t.text.startswith(("/", ">>", "threadIdx.y", "threadIdx.z")) for t in own)


def _are_neighbours(write: _Access, read: _Access, *, folds: bool) -> bool:
    """As `s[t]` and `s[t + 2]` are, or `s[t]` and `s[t + k]` in a reduction or a scan."""
    gap = read.address - write.address
    lanes = write.address.part(lambda term: term.per_thread and not term.is_loaded)
    strides = [abs(factor) for factor in lanes.values()]
    if gap.per_thread or not _is_own(write) or min(strides, default=0) != write.size:
        return False
    if gap.terms:
        is_fixed = not write.address.part(lambda term: bool(term.changes))
        return folds and is_fixed and bool(gap.part(lambda term: bool(term.changes)))
    return abs(gap.constant) < WARP_SIZE * write.size


def _cross_lanes(write: _Access, read: _Access) -> bool:
    """Whether one place for each thread is written, and read by some other numbering."""

    def of_threads(term: Term) -> bool:
        return term.per_thread and not term.changes

    own = write.address.part(of_threads)
    is_moving = not write.is_settled or (read.address.per_thread and not read.is_settled)
    return bool(own) and own != read.address.part(of_threads) and not is_moving
