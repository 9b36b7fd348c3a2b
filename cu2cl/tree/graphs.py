"""Walks over a graph of names, such as that of calls, in linear time and without recursion."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


def reachable(edges: Mapping[Key, Iterable[Key]], starts: Iterable[Key]) -> set[Key]:
    """The starts, and all that they lead to."""
    found = set(starts)
    pending = list(found)
    while pending:
        for key in edges.get(pending.pop(), ()):
            if key not in found:
                found.add(key)
                pending.append(key)
    return found


def grouped(pairs: Iterable[tuple[Key, Key]]) -> dict[Key, list[Key]]:
    """The edges that lead from the first of each pair to the second."""
    edges: dict[Key, list[Key]] = {}
    for start, end in pairs:
        edges.setdefault(start, []).append(end)
    return edges


def ends_first(edges: Mapping[Key, Iterable[Key]]) -> list[Key]:
    """Each key comes after all that it leads to, but for those that lead back to it."""
    done, seen = [], set()
    for root in edges:
        path = [] if root in seen else [(root, iter(edges[root]))]
        seen.add(root)
        while path:
            key = next((each for each in path[-1][1] if each in edges and each not in seen), None)
            if key is None:
                done.append(path.pop()[0])
            else:
                seen.add(key)
                path.append((key, iter(edges[key])))
    return done


def cycles(edges: Mapping[Key, Collection[Key]]) -> list[list[Key]]:
    """The groups of keys that all lead to each other, in the order of `edges`."""
    back = grouped((end, start) for start, ends in edges.items() for end in ends)
    leaders: dict[Key, Key] = {}
    for leader in reversed(ends_first(edges)):
        pending = [leader]
        while pending:
            if (key := pending.pop()) not in leaders:
                leaders[key] = leader
                pending += back.get(key, ())
    groups = grouped((leaders[key], key) for key in edges).values()
    return [group for group in groups if len(group) > 1 or group[0] in edges[group[0]]]
