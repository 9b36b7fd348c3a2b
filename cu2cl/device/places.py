"""Which variable an object belongs to, in a tree whose references have become pointers."""

from cu2cl.tree.nodes import ACCESSES, Kind, Node, Storage, decays
from cu2cl.tree.types import Space


def takes_address(node: Node) -> bool:
    return node.kind is Kind.ADDRESS or decays(node)


def holder(place: Node) -> Node:
    """The outermost object that `place` is a part of, short of following a pointer."""
    while True:
        if place.kind is Kind.INDEX and decays(place.only):
            place = place.only.only
        elif place.kind is Kind.PARENTHESES or (place.kind is Kind.MEMBER and place.op == "."):
            place = place.only
        else:
            return place


def spaces_of(place: Node) -> frozenset[Space]:
    whole = holder(place)
    if whole.kind is Kind.NAME:
        is_shared = whole.storage in (Storage.SHARED, Storage.DYNAMIC_SHARED)
        return frozenset({Space.LOCAL} if is_shared else ())
    return whole.only.type.spaces if whole.kind in ACCESSES else frozenset()


def local_key(place: Node) -> str:
    """Of the local variable that holds an object; empty if there is none."""
    whole = holder(place)
    return whole.key if whole.kind is Kind.NAME and whole.storage is Storage.AUTOMATIC else ""


def addresses(tree: Node) -> list[Node]:
    """The nodes that take an address, other than to index an array."""
    indexed = {node.only for node in tree.walk() if node.kind is Kind.INDEX}
    return [node for node in tree.walk() if takes_address(node) and node not in indexed]


def changed_locals(tree: Node) -> set[str]:
    """Those that are assigned, or whose address goes elsewhere than to a const parameter."""
    read_only = {
        argument
        for call in tree.walk()
        for argument, type_ in zip(call.children, call.parameters, strict=False)
        if type_.inner and type_.inner.const
    }
    writes = [node for node in tree.walk() if node.kind in (Kind.ASSIGN, Kind.INCREMENT)]
    writes += [node for node in addresses(tree) if node not in read_only]
    return {local_key(node.only) for node in writes}
