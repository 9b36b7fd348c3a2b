"""Pools what the units know of a virtual call: each has a case only for the classes it sees."""

from dataclasses import replace

from cu2cl.tree.nodes import Kind, Node


def with_cases_of(dispatcher: Node, other: Node) -> Node:
    *parameters, body = dispatcher.children
    own = {old.key: new for old, new in zip(other.children[:-1], parameters, strict=True)}
    covered = set().union(*map(_class_numbers, body.children))

    def renamed(node: Node) -> Node:
        parameter = own.get(node.key) if node.kind is Kind.NAME else None
        return replace(node, key=parameter.key, name=parameter.name) if parameter else node

    cases = [c.rewrite(renamed) for c in other.children[-1].children if _class_numbers(c) - covered]
    return replace(
        dispatcher, children=(*parameters, replace(body, children=(*cases, *body.children)))
    )


def _class_numbers(statement: Node) -> set[int | float | None]:
    nodes = statement.only.walk() if statement.kind is Kind.IF else ()
    return {node.value for node in nodes if node.kind is Kind.LITERAL}
