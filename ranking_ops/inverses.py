"""An expression read backwards: the input that would give it another value."""

import ast
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from ranking_ops.expressions import Leaves, numbers_of, parse

type Undo = Callable[[Any, Any], Any]
"""An operand, from the result and the other operand."""

_LEFT: dict[type, Undo] = {
    ast.Add: np.subtract, ast.Sub: np.add, ast.Mult: np.divide, ast.Div: np.multiply,
    ast.Pow: lambda result, power: result ** (1 / power),
}  # fmt: skip
_RIGHT: dict[type, Undo] = {
    ast.Add: np.subtract, ast.Sub: lambda result, left: left - result,
    ast.Mult: np.divide, ast.Div: lambda result, left: left / result,
}  # fmt: skip
_ARGUMENT: dict[str, Undo] = {
    "exp": lambda result, _: np.log(result),
    "ln": lambda result, _: np.exp(result),
    "log": lambda result, _: np.exp(result),
    "log10": lambda result, _: 10**result,
    "sqrt": lambda result, _: result**2,
    "round": lambda result, _: result,
}


def can_solve(expression: str, name: str, columns: Iterable[str]) -> bool:
    """Whether the column is read once, and only by what can be undone. `max` cannot."""
    return _steps(*parse(expression, columns), name) is not None


def solve(expression: str, name: str, wanted: pd.Series, table: pd.DataFrame) -> pd.Series:
    """The values of one column at which the expression is `wanted`, given the table's others."""
    tree, leaves = parse(expression, [*table.columns.drop(name, errors="ignore"), name])
    steps, numbers = _steps(tree, leaves, name), wanted.to_numpy(float)
    assert steps is not None
    with np.errstate(all="ignore"):
        for undo, other in steps:
            numbers = undo(numbers, other and numbers_of(other, leaves, table))
    return pd.Series(numbers, wanted.index).where(np.isfinite(numbers))


def is_relative(expression: str, columns: Iterable[str]) -> bool:
    """Whether its first column is divided by others or has them subtracted, as in `Sand / Feet`."""
    tree, leaves = parse(expression, columns)
    return any(
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Div | ast.Sub)
        and _read(node.left, leaves) == _read(tree, leaves)[:1]
        and bool(_read(node.right, leaves))
        for node in ast.walk(tree)
    )


def _read(node: ast.expr, leaves: Leaves) -> list[str]:
    """The columns under a node, in the order written and as often."""
    symbols = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    return [leaf for symbol, leaf in leaves.items() if symbol in symbols and isinstance(leaf, str)]


def _steps(node: ast.expr, leaves: Leaves, name: str) -> list[tuple[Undo, ast.expr | None]] | None:
    """What to undo on the way from the whole expression down to the column."""
    if _read(node, leaves).count(name) != 1:
        return None
    other: ast.expr | None
    match node:
        case ast.Name():
            return []
        case ast.BinOp(left=inner, op=op, right=other) if name in _read(inner, leaves):
            undo = _LEFT.get(type(op))
        case ast.BinOp(left=other, op=op, right=inner):
            undo = _RIGHT.get(type(op))
        case ast.Call(func=ast.Name(id=function), args=[inner]):
            undo, other = _ARGUMENT.get(function), None
        case _:
            return None
    rest = _steps(inner, leaves, name)
    return None if undo is None or rest is None else [(undo, other), *rest]
