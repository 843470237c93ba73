"""Slots and conditions. Jinja parses them; they run here, on decimal numbers and values as typed.

Only the node types below can run, and none reaches a Python attribute, so an expression cannot leave its record.
"""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal, DecimalException, DivisionByZero, Overflow
from difflib import get_close_matches
from functools import partial
from inspect import signature

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.parser import Parser

from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import field_key
from d2t.runtime.templates.comparison import compare, holds
from d2t.runtime.templates.filters import FILTERS, check_length
from d2t.runtime.templates.values import ARITHMETIC, MAX_DIGITS, Nested, Notation, Value, as_text

MAX_EXPRESSION = 2000  # characters
Values = Mapping[str, Value]  # by `field_key`
Evaluate = Callable[[Values], Value]

_JINJA = Environment()
_PLAIN_NAME = re.compile(r"\s*(\w+(?: \w+)+|\d+[^\W\d]\w*)\s*(\|.*)?", re.DOTALL)
_KEYWORDS = frozenset({"and", "or", "not", "in", "is", "if", "else"})
_OPERATORS: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "+": ARITHMETIC.add,
    "-": ARITHMETIC.subtract,
    "*": ARITHMETIC.multiply,
    "/": ARITHMETIC.divide,
    "//": ARITHMETIC.divide_int,
    "%": ARITHMETIC.remainder,
    "**": ARITHMETIC.power,
}
_PRESENCE = {"defined": True, "undefined": False, "none": False}


class Expression:
    """Raises D2TError if `source` is bad, and RecordError from `evaluate` if a value is."""

    def __init__(self, source: str, notation: Notation) -> None:
        self.fields: dict[str, str] = {}  # each field's key, and its name as the template spells it
        self._notation = notation
        if len(source) > MAX_EXPRESSION:
            raise D2TError(f"it is longer than {MAX_EXPRESSION:,} characters, the limit for an expression")
        try:
            self._evaluate = self._compile(_parse(source))
        except RecursionError as error:
            raise D2TError("it nests too deeply; split it between candidates") from error
        self.field = next(iter(self.fields.values()), None)  # the one that a span names

    def evaluate(self, values: Values) -> Value:
        try:
            return self._evaluate(values)
        except (RecordError, DecimalException) as error:
            raise RecordError(f"{', '.join(self.fields.values())}: {_explain(error)}") from None

    def _compile(self, node: nodes.Node) -> Evaluate:
        evaluate = self._translate(node)
        if isinstance(node, nodes.Name) or node.find(nodes.Name):
            return evaluate
        try:  # With no field in it, a mistake shows now and not on every row.
            constant = evaluate({})
        except (RecordError, DecimalException) as error:
            raise D2TError(_explain(error)) from None
        return lambda _: constant

    def _translate(self, node: nodes.Node) -> Evaluate:
        match node:
            case nodes.Name(name=name) | nodes.Call(node=nodes.Name(name="field"), args=[nodes.Const(value=name)]):
                key = field_key(str(name))
                self.fields.setdefault(key, str(name))
                return lambda values: values[key]
            case nodes.Const(value=value):
                is_number = type(value) in (int, float)
                return lambda _: ARITHMETIC.create_decimal(repr(value)) if is_number else value
            case nodes.List(items=items) | nodes.Tuple(items=items):
                members = [self._compile(item) for item in items]
                return lambda values: tuple(value for member in members if (value := member(values)) is not None)
            case nodes.And() | nodes.Or() | nodes.Not() | nodes.CondExpr():
                return self._logic(node)
            case nodes.Compare():
                return self._comparison(node)
            case nodes.BinExpr(operator=symbol, left=left, right=right):
                number, operate = self._notation.number, _OPERATORS[symbol]
                return self._strict(lambda a, b: operate(number(a), number(b)), left, right)
            case nodes.UnaryExpr(operator=symbol, node=operand):
                sign = ARITHMETIC.minus if symbol == "-" else ARITHMETIC.plus
                return self._strict(lambda value: sign(self._notation.number(value)), operand)
            case nodes.Concat(nodes=parts):
                return self._strict(_concatenate, *parts)
            case nodes.Getattr(node=owner, attr=attribute):
                return self._strict(_member, owner, nodes.Const(attribute))
            case nodes.Getitem(node=owner, arg=index) if not isinstance(index, nodes.Slice):
                return self._strict(_member, owner, index)
            case nodes.Test(node=subject, name=name) if name in _PRESENCE:
                tested = self._compile(subject)
                return lambda values: (tested(values) is not None) == _PRESENCE[name]
            case nodes.Filter(node=nodes.Expr() as subject, name="default" | "d", args=[fallback, *_]):
                first, second = self._compile(subject), self._compile(fallback)
                return lambda values: second(values) if (value := first(values)) is None else value
            case nodes.Filter(node=nodes.Expr() as subject, name=name):
                return self._filter(name, subject, node)
            case nodes.Call(node=nodes.Getattr(node=subject, attr=name)):
                return self._filter(name, subject, node)
        raise D2TError("it uses a part of Jinja that templates lack; use fields, arithmetic, comparisons and filters")

    def _strict(self, function: Callable[..., Value], *operands: nodes.Node) -> Evaluate:
        """Apply `function`, unless an operand has no value."""
        compiled = [self._compile(operand) for operand in operands]

        def evaluate(values: Values) -> Value:
            arguments = [operand(values) for operand in compiled]
            return None if None in arguments else function(*arguments)

        return evaluate

    def _filter(self, name: str, subject: nodes.Node, call: nodes.Filter | nodes.Call) -> Evaluate:
        if name not in FILTERS:
            raise D2TError(f"there is no filter '{name}'{suggestion(name, FILTERS)}")
        function, notation = FILTERS[name], self._notation
        named = {str(keyword.key): keyword.value for keyword in call.kwargs}
        try:
            bound = signature(function).bind(notation, subject, *call.args, **named).arguments
        except TypeError as error:
            raise D2TError(f"the filter '{name}' has the wrong arguments ({error})") from None
        names, arguments = list(bound)[2:], list(bound.values())[2:]

        def apply(value: Value, *given: Value) -> Value:
            return function(notation, value, **dict(zip(names, given, strict=True)))

        if not call.dyn_args and not call.dyn_kwargs and all(isinstance(given, nodes.Const) for given in arguments):
            sample = nodes.Const("2000-01-01" if name == "date" else "1")
            try:  # A wrong currency code or date pattern shows now and not on every row.
                self._strict(apply, sample, *arguments)({})
            except RecordError as error:
                raise D2TError(str(error)) from None
            constants = {name: self._compile(given)({}) for name, given in zip(names, arguments, strict=True)}
            if None not in constants.values():
                operand, bound_filter = self._compile(subject), partial(function, notation, **constants)
                return lambda values: None if (value := operand(values)) is None else bound_filter(value)
        return self._strict(apply, subject, *arguments)

    def _comparison(self, node: nodes.Compare) -> Evaluate:
        sides = [self._compile(side) for side in (node.expr, *(operand.expr for operand in node.ops))]
        links = list(zip(sides, (operand.op for operand in node.ops), sides[1:], strict=False))

        def evaluate(values: Values) -> Value:
            for left, relation, right in links:
                if not (answer := compare(self._notation, left(values), relation, right(values))):
                    return answer
            return True

        return evaluate

    def _logic(self, node: nodes.And | nodes.Or | nodes.Not | nodes.CondExpr) -> Evaluate:
        """None means unknown here: `not (rating > 3)` does not hold for a record with no rating."""
        if isinstance(node, nodes.Not):
            operand = self._compile(node.node)
            unknown = True if isinstance(node.node, nodes.Name | nodes.Getattr) else None
            return lambda values: unknown if (value := operand(values)) is None else not holds(value)
        if isinstance(node, nodes.CondExpr):
            test, yes, no = map(self._compile, (node.test, node.expr1, node.expr2 or nodes.Const("")))
            decides = isinstance(node.test, nodes.Name | nodes.Getattr)
            return lambda values: (
                yes(values) if holds(answer := test(values)) else no(values) if decides or answer is not None else None
            )
        left, right, settles = self._compile(node.left), self._compile(node.right), isinstance(node, nodes.Or)

        def evaluate(values: Values) -> Value:
            first = left(values)
            if first is not None and holds(first) == settles:
                return first
            second = right(values)
            still_unknown = first is None and holds(second) != settles and not (settles and isinstance(second, str))
            return None if still_unknown else second

        return evaluate


def suggestion(name: str, known: Mapping[str, object] | list[str]) -> str:
    close = get_close_matches(name, list(known), n=1)
    return f". Did you mean '{close[0]}'?" if close else f". There are: {', '.join(list(known)[:40])}"


def _parse(source: str) -> nodes.Expr:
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
    return expression


def _explain(error: Exception) -> str:
    if isinstance(error, Overflow):
        return f"the result has more than {MAX_DIGITS} digits, the limit for a number"
    if isinstance(error, DivisionByZero):
        return "it divides by zero"
    return "the arithmetic has no result" if isinstance(error, DecimalException) else str(error)


def _concatenate(*parts: Value) -> str:
    texts = [as_text(part) for part in parts]
    check_length(sum(map(len, texts)))
    return "".join(texts)


def _member(owner: Value, index: Value) -> Value:
    if isinstance(owner, Nested):
        return owner.get(field_key(as_text(index)))
    if isinstance(owner, tuple) and isinstance(index, Decimal):
        return owner[int(index)] if -len(owner) <= index < len(owner) else None
    raise RecordError(f"it has no part {as_text(index)!r}")
