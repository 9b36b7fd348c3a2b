"""Decides which units' device code is translated together, from what each defines and needs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cu2cl.project.model import Kind, Project, Target, Unit
from cu2cl.tree.linkage import Interface, Region, Surroundings

Audience = tuple[int, ...]  # the final products that a unit is part of


@dataclass(frozen=True)
class Link:
    """Units that become one OpenCL program."""

    units: tuple[Unit, ...]  # each comes after those that it needs, but for cycles
    members: tuple[Unit, ...]  # those whose kernels run from it; the rest are shared more widely
    embedders: tuple[Unit, ...]  # the members that are linked last, so that all can refer to them
    providers: Mapping[str, Unit]  # by symbol
    surroundings: Surroundings
    is_covered: bool = False  # its members are all part of other links too


@dataclass(frozen=True)
class Plan:
    links: list[Link]
    again: dict[Unit, Surroundings]  # units that stay alone, but were read on a wrong assumption


def plan_links(project: Project, interfaces: Mapping[Unit, Interface]) -> Plan:
    products = _products(project)
    linked = [set(product.linked_units) for product in products]
    audiences: dict[Audience, list[Unit]] = {}
    for unit in interfaces:
        audience = tuple(index for index, units in enumerate(linked) if unit in units)
        audiences.setdefault(audience, []).append(unit)
    scopes = {a: _Scope([products[index] for index in a], interfaces) for a in audiences}
    announced = frozenset(symbol for scope in scopes.values() for symbol in scope.announced())
    groups = [(a, group) for a, units in audiences.items() for group in scopes[a].groups(units)]
    joined = {unit for _, group in groups if len(group) > 1 for unit in group}
    borrowed = {unit for a, group in groups for unit in set(group).difference(audiences[a])}
    plan = Plan([], {})
    for audience, group in groups:
        scope, own = scopes[audience], interfaces[group[0]]
        if group[0] in joined:
            link = scope.link(group, set(audiences[audience]), announced)
            plan.links.append(replace(link, is_covered=borrowed.issuperset(link.members)))
        elif own.imports or own.unannounced & announced:
            plan.again[group[0]] = Surroundings(announced=announced, obstacles=scope.obstacles)
    return plan


def _products(project: Project) -> list[Target]:
    """What a linker makes. A static library counts only if nothing here uses it."""
    used = {library.name for target in project.targets for library in target.libraries}
    products = [t for t in project.targets if t.kind is not Kind.STATIC or t.name not in used]
    linked = {unit for product in products for unit in product.linked_units}
    return products + [target for target in project.targets if not linked.issuperset(target.units)]


class _Scope:
    """What the units of some products can rely on in all of them."""

    def __init__(self, products: Sequence[Target], interfaces: Mapping[Unit, Interface]) -> None:
        self._interfaces = interfaces
        self._product = products[0]
        self.obstacles: dict[str, str] = {}
        first, *others = (self._resolved(product) for product in products)
        self._providers = {s: u for s, u in first.items() if all(o.get(s) == u for o in others)}
        for symbol in set(first).union(*others) - self._providers.keys():
            self.obstacles[symbol] = "is not the same in all the programs that share this source"
        common = set(self._product.linked_units).intersection(*(p.linked_units for p in products))
        self._units = [unit for unit in self._product.linked_units if unit in common]
        self._reachable: dict[str, list[Unit]] = {}
        for unit in self._units:
            for kind in interfaces[unit].reachable:
                self._reachable.setdefault(kind, []).append(unit)

    def _resolved(self, product: Target) -> dict[str, Unit]:
        """As for a linker, a program's own definition goes before a library's."""
        found: dict[str, Unit] = {}
        for target in (product, *product.libraries):
            own: dict[str, list[Unit]] = {}
            for unit in target.units:
                for symbol in self._interfaces[unit].exports.keys() - found.keys():
                    own.setdefault(symbol, []).append(unit)
            for symbol, units in own.items():
                sole = [unit for unit in units if symbol not in self._interfaces[unit].instances]
                if len(sole) > 1:
                    first, second = (unit.path.name for unit in sole[:2])
                    self.obstacles[symbol] = f"is defined by both {first} and {second}"
                else:
                    found[symbol] = (sole or units)[0]
        return found

    def announced(self) -> Iterator[str]:
        for unit in self._product.linked_units:
            yield from self._interfaces[unit].announced & self._providers.keys()

    def _needs(self, unit: Unit) -> list[Unit]:
        own = self._interfaces[unit]
        needs = [self._providers[s] for s in own.imports.values() if s in self._providers]
        for kind in own.dispatchers.values():
            known = own.reachable.get(kind, set())
            others = self._reachable.get(kind, ())
            needs += (other for other in others if self._interfaces[other].reachable[kind] - known)
        return list(dict.fromkeys(needs))

    def groups(self, units: Sequence[Unit]) -> list[list[Unit]]:
        """The units with all that they need, in sets that have nothing to do with each other."""
        needs = self._in_order(units)
        group_of = {unit: [unit] for unit in needs}
        for unit, others in needs.items():
            for other in others:
                smaller, larger = sorted((group_of[unit], group_of[other]), key=len)
                if smaller is not larger:
                    larger += smaller
                    group_of.update(dict.fromkeys(smaller, larger))
        ordered: dict[int, list[Unit]] = {}
        for unit in needs:
            ordered.setdefault(id(group_of[unit]), []).append(unit)
        return list(ordered.values())

    def _in_order(self, units: Iterable[Unit]) -> dict[Unit, list[Unit]]:
        """What each unit needs. A depth-first walk, which lists a unit when it leaves it."""
        entered: dict[Unit, list[Unit]] = {}
        left: dict[Unit, list[Unit]] = {}
        pending = [(unit, False) for unit in reversed(list(units))]
        while pending:
            unit, is_done = pending.pop()
            if is_done:
                left[unit] = entered[unit]
            elif unit not in entered:
                entered[unit] = self._needs(unit)
                pending += [(unit, True), *((other, False) for other in reversed(entered[unit]))]
        return left

    def link(self, group: Sequence[Unit], own: set[Unit], announced: frozenset[str]) -> Link:
        interfaces = {unit: self._interfaces[unit] for unit in group}
        providers = {symbol: unit for symbol, unit in self._providers.items() if unit in interfaces}
        regions: dict[Path, set[Region]] = {}
        for region in (region for each in interfaces.values() for region in each.regions):
            regions.setdefault(region[0], set()).add(region)
        dispatchers = frozenset(key for each in interfaces.values() for key in each.dispatchers)
        surroundings = Surroundings(
            frozenset(providers), announced, dispatchers, self.obstacles, regions
        )
        members = tuple(unit for unit in group if unit in own)
        targets = reversed((self._product, *self._product.libraries))
        last = next(units for t in targets if (units := set(t.units).intersection(members)))
        embedders = tuple(unit for unit in members if unit in last)
        return Link(tuple(group), members, embedders, providers, surroundings)
