"""Parses an expression with Jinja, and says which fields its parts stand for."""

import re
from collections.abc import Iterator

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.parser import Parser
from jinja2.visitor import NodeTransformer

from d2t.runtime.errors import D2TError
from d2t.runtime.values.names import field_key

_JINJA = Environment()
_PLAIN_NAME = re.compile(r"\s*(\w+(?: \w+)+|\d+[^\W\d]\w*)\s*(\|.*)?", re.DOTALL)
_KEYWORDS = frozenset({"and", "or", "not", "in", "is", "if", "else"})


def parse(source: str) -> nodes.Node:
    if (plain := _PLAIN_NAME.fullmatch(source)) and not _KEYWORDS & set(plain[1].split()):
        source = f"field({plain[1]!r}) {plain[2] or ''}"  # {customer rating}, as the column is headed
    try:
        parser = Parser(_JINJA, source, state="variable")
        expression = parser.parse_expression()
        if not parser.stream.eos:
            hint = "; compare with '=='" if parser.stream.current.type == "assign" else ""
            raise D2TError(f"{parser.stream.current.value!r} is out of place{hint}")
    except TemplateSyntaxError as error:
        raise D2TError(f"it is not a valid expression ({error.message})") from None
    return _Plain().visit(expression)


class _Plain(NodeTransformer):
    """Leaves one way to say each thing."""

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        match node:
            case nodes.Call(node=nodes.Name(name="field"), args=[nodes.Const(value=name)]):
                return nodes.Name(str(name), "load")
        return self.generic_visit(node)

    def visit_Or(self, node: nodes.Or) -> nodes.Node:
        match self.generic_visit(node):
            case nodes.Or(left=nodes.And(left=test, right=nodes.Const(value=str()) as value), right=other):
                return nodes.CondExpr(test, value, other)
        return node


def is_logic(node: nodes.Node) -> bool:
    """Whether `node` gives yes or no. `a or b` between values gives the first that there is."""
    match node:
        case nodes.Or(left=side) | nodes.And(right=side):
            return is_logic(side)
    return isinstance(node, nodes.Not | nodes.Compare | nodes.Test)


def path_of(node: nodes.Node) -> str | None:
    """`size.width`, if `node` is just a field or a part of one."""
    match node:
        case nodes.Name(name=name):
            return field_key(name)
        case nodes.Getattr(node=owner, attr=part) | nodes.Getitem(node=owner, arg=nodes.Const(value=part)):
            return (path := path_of(owner)) and f"{path}.{field_key(str(part))}"
    return None


def paths_in(node: nodes.Node) -> set[str]:
    if path := path_of(node):
        return {path}
    return {path for child in _operands(node) for path in paths_in(child)}


def written_paths(node: nodes.Node) -> set[str]:
    """The fields whose values can end up in a slot's text, as against those that only decide it."""
    if path := path_of(node):
        return {path}
    if is_logic(node):
        return set()
    tested = node.test if isinstance(node, nodes.CondExpr) else node.left if isinstance(node, nodes.And) else None
    return {path for child in _operands(node) if child is not tested for path in written_paths(child)}


def _operands(node: nodes.Node) -> Iterator[nodes.Node]:
    for child in node.iter_child_nodes():
        is_method = isinstance(node, nodes.Call) and child is node.node and isinstance(child, nodes.Getattr)
        yield child.node if is_method else child  # type: ignore[attr-defined]
