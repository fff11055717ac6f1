"""Arithmetic on columns, for `derive` and `what_if`.

Python's parser gives the tree, and only the operators and functions listed here are applied to it.
Nothing is executed, and every value is a float, so the work is bounded by the length of the text.
"""

import ast
import re
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ranking_ops.errors import InputError, unknown
from ranking_ops.sources.spelling import matching

MOST_CHARACTERS = 2000
DAY = pd.Timedelta(days=1)
EPOCH = pd.Timestamp("1970-01-01")
FURTHEST_DAY = 100_000

_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.Pow: np.power, ast.USub: np.negative, ast.UAdd: np.positive,
}  # fmt: skip
_COMPARISONS: dict[type, np.ufunc] = {
    ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal,
    ast.Eq: np.equal, ast.NotEq: np.not_equal,
}  # fmt: skip
_OF_A_NUMBER: dict[str, Callable[[Any], Any]] = {
    "abs": np.abs, "exp": np.exp, "ln": np.log, "log": np.log, "log10": np.log10,
    "sqrt": np.sqrt, "round": np.round, "floor": np.floor, "ceil": np.ceil,
}  # fmt: skip
_OF_A_DATE = ("year", "month")
_OF_SEVERAL: dict[str, Callable[[Any, Any], Any]] = {
    "min": np.minimum,
    "max": np.maximum,
    "coalesce": lambda first, second: np.where(np.isnan(first), second, first),
}
FUNCTIONS = sorted([*_OF_A_NUMBER, *_OF_A_DATE, *_OF_SEVERAL])

_TOKEN = re.compile(
    r"""(?P<quote>["'`]?)(?P<date>\d{4}-\d\d-\d\d)(?P=quote)(?![\d.])
    | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
    | (?P<mark>["'`])(?P<quoted>.+?)(?P=mark)
    | (?P<function>[^\W\d]\w*)\s*(?=\()
    | (?P<name>[^\W\d]\w*(?:\ +\w+)*)
    | (?P<symbol>\*\*|[<>=!]=|[-+*/^(),<>])
    | (?P<stray>\S)""",
    re.VERBOSE,
)
_GRAMMAR = (
    "Write arithmetic on columns, such as `Sand / Length`. Put a name that has a unit or "
    'other marks in quotes, as in "Depth (ft)".'
)


class _Value(NamedTuple):
    numbers: Any
    """A float or an array of them. A date is its days since `EPOCH`."""
    is_date: bool = False


type Leaves = dict[str, str | _Value]
"""The column or the constant for which each symbol of a tree stands."""


def evaluate(expression: str | float, table: pd.DataFrame) -> pd.Series:
    """A number or a date for each row. Where there is none, as in division by zero, a gap.

    A date less a date is days, and a date plus days is a date. A comparison is 1 or 0.
    """
    try:
        tree, leaves = parse(str(expression), table.columns)
        with np.errstate(all="ignore"):
            result = _compute(tree, _values(leaves, table))
    except (InputError, RecursionError) as error:
        raise _refusal(expression, error) from None
    numbers = pd.Series(result.numbers, table.index, dtype=float)
    return _dates(numbers) if result.is_date else numbers


def numbers_of(node: ast.expr, leaves: Leaves, table: pd.DataFrame) -> Any:
    """The value of one part of a tree. The table needs only the columns which that part reads."""
    symbols = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    return _compute(node, _values({s: leaves[s] for s in symbols & set(leaves)}, table)).numbers


def _values(leaves: Leaves, table: pd.DataFrame) -> dict[str, _Value]:
    return {
        symbol: _column(table[leaf]) if isinstance(leaf, str) else leaf
        for symbol, leaf in leaves.items()
    }


def columns_in(expression: str | float, columns: Iterable[str]) -> list[str]:
    """The columns that the expression reads, each once."""
    try:
        leaves = parse(str(expression), columns)[1].values()
    except (InputError, RecursionError) as error:
        raise _refusal(expression, error) from None
    return list(dict.fromkeys(leaf for leaf in leaves if isinstance(leaf, str)))


def _refusal(expression: str | float, error: Exception) -> InputError:
    problem = error if isinstance(error, InputError) else "It is too long. Split it in two."
    return InputError(f"Cannot compute {str(expression)[:200]!r}. {problem}")


def parse(text: str, columns: Iterable[str]) -> tuple[ast.expr, Leaves]:
    """The tree, in which a symbol stands for each column or constant, and what each stands for."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"It is longer than {MOST_CHARACTERS:,} characters. Split it in two.")
    columns = list(columns)
    leaves: Leaves = {}
    words = []
    for token in _TOKEN.finditer(text):
        if token["stray"]:
            raise InputError(f"{token['stray']!r} has no meaning here. {_GRAMMAR}")
        if token["symbol"]:
            words.append(token["symbol"].replace("^", "**"))
        elif function := token["function"]:
            if function.lower() not in FUNCTIONS:
                raise InputError(
                    f"There is no function {function!r}. Choose from: {', '.join(FUNCTIONS)}. "
                    "If it is part of a column's name, put that name in quotes."
                )
            words.append(function.lower())
        else:
            words.append(f"_{len(leaves)}")
            leaves[words[-1]] = _leaf(token, columns)
    try:
        return ast.parse(" ".join(words), mode="eval").body, leaves
    except SyntaxError, MemoryError:
        raise InputError(f"An operator, a value or a bracket is missing. {_GRAMMAR}") from None


def _leaf(token: re.Match[str], columns: list[str]) -> str | _Value:
    if token["number"]:
        return _Value(_finite(float(token["number"])))
    if token["date"]:
        day = pd.to_datetime(token["date"], format="ISO8601", errors="coerce")
        if pd.isna(day):
            raise InputError(f"There is no day {token['date']}. Write year-month-day.")
        return _Value((day - EPOCH) / DAY, is_date=True)
    name = token["quoted"] or token["name"]
    matches = matching(name, columns)
    if len(matches) > 1:
        raise InputError(f"{name!r} could be any of {matches}. Type it exactly, in quotes.")
    if not matches:
        raise unknown("column", name, columns)
    return matches[0]


def _column(column: pd.Series) -> _Value:
    if column.dtype.kind == "M":
        days = (pd.to_datetime(column, utc=True).dt.tz_localize(None) - EPOCH) / DAY
        return _Value(days.to_numpy(float, na_value=np.nan), is_date=True)
    if column.dtype.kind not in "fiub" and column.count():
        raise InputError(
            f"{column.name} holds labels, such as {column.dropna().iloc[0]!r}. Use numbers or "
            f"dates, or set `kinds: {{{column.name}: number}}`."
        )
    return _Value(_finite(column.to_numpy(float, na_value=np.nan)))


def _compute(node: ast.expr, leaves: dict[str, _Value]) -> _Value:
    def each(*nodes: ast.expr) -> list[_Value]:
        return [_compute(child, leaves) for child in nodes]

    match node:
        case ast.Name(id=symbol):
            return leaves[symbol]
        case ast.UnaryOp(op=op, operand=operand):
            return _arithmetic(type(op), each(operand))
        case ast.BinOp(left=left, op=op, right=right):
            return _arithmetic(type(op), each(left, right))
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            first, second = _of_one_kind(each(left, right))
            holds = _COMPARISONS[type(op)](first, second)
            return _Value(np.where(np.isnan(first + second), np.nan, holds))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in FUNCTIONS:
            return _call(name, each(*arguments))
    raise InputError(f"It is not one value for each row. {_GRAMMAR}")


def _arithmetic(operator: type, operands: list[_Value]) -> _Value:
    dates = [operand.is_date for operand in operands]
    is_a_span = operator is ast.Sub and all(dates)
    is_a_shift = (operator is ast.Add and sum(dates) == 1) or (
        operator is ast.Sub and dates == [True, False]
    )
    if any(dates) and not (is_a_span or is_a_shift):
        raise InputError("From a date you can only subtract a date, or add or subtract days.")
    numbers = [operand.numbers for operand in operands]
    # NumPy gives 1 for a gap to the power of 0.
    result = np.where(np.isnan(sum(numbers)), np.nan, _OPERATORS[operator](*numbers))
    return _Value(_finite(result), is_a_shift)


def _call(name: str, arguments: list[_Value]) -> _Value:
    if name in _OF_SEVERAL:
        if len(arguments) < 2:
            raise InputError(f"{name} compares values within a row. Give it two or more.")
        return _Value(reduce(_OF_SEVERAL[name], _of_one_kind(arguments)), arguments[0].is_date)
    if [argument.is_date for argument in arguments] != [name in _OF_A_DATE]:
        raise InputError(f"Give {name} one {'date' if name in _OF_A_DATE else 'number'}.")
    numbers = arguments[0].numbers
    if name in _OF_A_DATE:
        parts = getattr(_dates(pd.Series(np.ravel(numbers))).dt, name)
        return _Value(parts.to_numpy(float).reshape(np.shape(numbers)))
    return _Value(_finite(_OF_A_NUMBER[name](numbers)))


def _of_one_kind(values: list[_Value]) -> list[Any]:
    if len({value.is_date for value in values}) > 1:
        raise InputError("It compares a date with a number. Write a date like 2024-01-31.")
    return [value.numbers for value in values]


def _finite(numbers: Any) -> Any:
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _dates(days: pd.Series) -> pd.Series:
    seconds = (days.where(days.abs() < FURTHEST_DAY) * DAY.total_seconds()).round()
    return pd.to_datetime(seconds, unit="s").dt.as_unit("us")
