"""Slots and conditions. Jinja parses them; they run here, on decimal numbers and values as typed.

Only the node types below can run, and none reaches a Python attribute, so an expression cannot leave its record.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import DecimalException, DivisionByZero, Overflow
from functools import partial
from inspect import signature

from jinja2 import nodes

from d2t.runtime.errors import D2TError, Place, RecordError
from d2t.runtime.templates.arithmetic import ARITHMETIC, OPERATORS
from d2t.runtime.templates.comparison import Quoted, compare, holds
from d2t.runtime.templates.filters import FILTERS, check_length
from d2t.runtime.templates.syntax import is_logic, parse, path_of, paths_in, written_paths
from d2t.runtime.templates.values import Nested, Series, Value, as_amount, as_text, sound
from d2t.runtime.values.amounts import MAX_DIGITS, Amount
from d2t.runtime.values.cells import Notation
from d2t.runtime.values.names import did_you_mean, field_key

MAX_EXPRESSION = 2000  # characters
Values = Mapping[str, Value]  # by `field_key`
Evaluate = Callable[[Values], Value]
Test = Callable[[Values], bool | None]  # None is unknown: `not (rating > 3)` does not hold where there is no rating

_PRESENCE = {"defined": True, "undefined": False, "none": False}
_SAMPLES = {"date": "2000-01-01 01:00 UTC"}


@dataclass(frozen=True)
class Scope:
    """What a template's expressions share."""

    notation: Notation
    written: set[str] = field(default_factory=set)  # the fields that some slot writes; any other is a flag if tested


class Expression:
    """Raises D2TError if `source` is bad, and RecordError from `evaluate` if a value is."""

    def __init__(self, source: str, scope: Scope, *, is_condition: bool = False) -> None:
        self.fields: dict[str, str] = {}  # each field's key, and its name as the template spells it
        self._notation, self._written = scope.notation, scope.written
        if len(source) > MAX_EXPRESSION:
            raise D2TError(f"it is longer than {MAX_EXPRESSION:,} characters, the limit for an expression")
        try:
            tree = parse(source)
            self._quoted = {constant.value for constant in tree.find_all(nodes.Const)}
            self._evaluate: Evaluate = self._test(tree) if is_condition else self._compile(tree)
            self._written.update(() if is_condition else written_paths(tree))
        except RecursionError as error:
            raise D2TError("it nests too deeply; split it between candidates") from error
        self.field = next(iter(self.fields.values()), None)  # the one that a span names
        self.place = Place(field=", ".join(self.fields.values()))

    def evaluate(self, values: Values) -> Value:
        try:
            return self._evaluate(values)
        except DecimalException as error:
            raise RecordError(_explain(error), self.place) from None
        except RecordError as error:
            raise error.at(self.place) from None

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
        notation = self._notation
        match node:
            case nodes.Name(name=name):
                key = field_key(name)
                self.fields.setdefault(key, name)
                return lambda values: sound(values[key], self._quoted)
            case nodes.Const(value=str() as text):
                return lambda _: Quoted(text)
            case nodes.Const(value=constant):
                is_number = type(constant) in (int, float)
                return lambda _: Amount(ARITHMETIC.create_decimal(repr(constant))) if is_number else constant
            case nodes.List(items=items) | nodes.Tuple(items=items):
                members = [self._compile(item) for item in items]
                return lambda values: Series(value for member in members if (value := member(values)) is not None)
            case nodes.CondExpr(test=test, expr1=first, expr2=second):
                tested, yes, no = self._test(test), self._compile(first), self._compile(second or nodes.Const(""))
                return lambda values: None if (answer := tested(values)) is None else (yes if answer else no)(values)
            case nodes.Compare():
                return self._comparison(node)
            case nodes.And() | nodes.Or() | nodes.Not() if is_logic(node):
                return self._test(node)
            case nodes.And(left=test, right=value):
                tested, then = self._test(test), self._compile(value)
                return lambda values: then(values) if tested(values) else None
            case (
                nodes.Or(left=subject, right=fallback)
                | nodes.Filter(node=nodes.Expr() as subject, name="default" | "d", args=[fallback, *_])
            ):
                given, other = self._compile(subject), self._compile(fallback)
                return lambda values: other(values) if (value := given(values)) in (None, "", ()) else value
            case nodes.BinExpr(operator=symbol, left=left, right=right):
                operate = OPERATORS[symbol]
                return self._strict(lambda a, b: operate(as_amount(notation, a), as_amount(notation, b)), left, right)
            case nodes.UnaryExpr(operator=symbol, node=operand):
                sign = ARITHMETIC.minus if symbol == "-" else ARITHMETIC.plus
                return self._strict(lambda value: (own := as_amount(notation, value)).of(sign(own.figure)), operand)
            case nodes.Concat(nodes=parts):
                return self._strict(_concatenate, *parts)
            case nodes.Getattr(node=owner, attr=attribute):
                return self._strict(_member, owner, nodes.Const(attribute))
            case nodes.Getitem(node=owner, arg=index) if not isinstance(index, nodes.Slice):
                return self._strict(_member, owner, index)
            case nodes.Test(node=subject, name=name) if name in _PRESENCE:
                given = self._compile(subject)
                return lambda values: (given(values) is not None) == _PRESENCE[name]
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
            raise D2TError(f"there is no filter '{name}'. {did_you_mean(name, FILTERS)}")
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
            sample = nodes.Const(_SAMPLES.get(name, "1"))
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

    def _test(self, node: nodes.Node) -> Test:
        """A node as a condition."""
        if isinstance(node, nodes.Not):
            operand = self._test(node.node)
            return lambda values: None if (answer := operand(values)) is None else not answer
        if isinstance(node, nodes.And | nodes.Or):
            left, right, settling = self._test(node.left), self._test(node.right), isinstance(node, nodes.Or)

            def either(values: Values) -> bool | None:
                if (first := left(values)) is settling or (second := right(values)) is settling:
                    return settling
                return None if first is None else second

            return either
        evaluate, path, paths = self._compile(node), path_of(node), paths_in(node)

        def test(values: Values) -> bool | None:
            if (value := evaluate(values)) is None:
                return False if path in self._written else None
            if type(value) is bool:
                return value
            return holds(self._notation, value, is_flag=self._written.isdisjoint(paths))

        return test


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
        return sound(owner.get(field_key(as_text(index))))
    if isinstance(owner, Series) and isinstance(index, Amount):
        return owner[int(index.figure)] if -len(owner) <= index.figure < len(owner) else None
    raise RecordError(f"it has no part {as_text(index)!r}")
