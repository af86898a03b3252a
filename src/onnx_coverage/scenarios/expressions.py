"""The size that an inferred dimension such as `M + N` or `floor(n/2)` stands for. Nothing in it is executed."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

_LONGEST = 2000  # characters
_LARGEST_BITS = 512

_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "ceil": math.ceil,
    "ceiling": math.ceil,
    "floor": math.floor,
    "max": max,
    "min": min,
    "mod": operator.mod,
}


def evaluate(text: str, symbols: Mapping[str, int]) -> Fraction | None:
    """None if it is no such expression, or has a symbol whose size is not known."""
    if text in symbols:
        return Fraction(symbols[text])
    if not text or text.isidentifier() or len(text) > _LONGEST:
        return None
    try:
        return _value(ast.parse(text.strip(), mode="eval").body, symbols)
    except (SyntaxError, ValueError, LookupError, TypeError, ArithmeticError, RecursionError, MemoryError):
        return None


def _value(node: ast.AST, symbols: Mapping[str, int]) -> Fraction:
    match node:
        case ast.Name(name):
            result: Any = symbols[name]
        case ast.Constant(int() | float() as number):
            result = Fraction(str(number))
        case ast.BinOp(left, ast.Pow(), right):
            result = _power(_value(left, symbols), _value(right, symbols))
        case ast.BinOp(left, op, right):
            result = _OPERATORS[type(op)](_value(left, symbols), _value(right, symbols))
        case ast.UnaryOp(sign, operand):
            result = _OPERATORS[type(sign)](_value(operand, symbols))
        case ast.Call(ast.Name(name), arguments, []):
            result = _FUNCTIONS[name.lower()](*(_value(argument, symbols) for argument in arguments))
        case _:
            raise ValueError("it is no arithmetic")
    return Fraction(result)


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    bits = max(base.numerator.bit_length(), base.denominator.bit_length())
    if exponent.denominator != 1 or bits * abs(exponent) > _LARGEST_BITS:
        raise ValueError("it is no size")
    return base**exponent.numerator
