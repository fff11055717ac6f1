"""Cells of one column in several sizes of unit: `899K` beside `2.9MM`, or `ft` beside `m`."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ranking_ops.phrases import listed
from ranking_ops.sources.numbers import written_numbers
from ranking_ops.sources.reading import Reading
from ranking_ops.units import split_unit
from ranking_ops.words import names_a_code

_BILLIONS = {"B": 1e9, "bn": 1e9}
# M is a thousand in the oil field and a million elsewhere. Its neighbours show which.
MULTIPLES = [
    {"K": 1e3, "k": 1e3, "MM": 1e6} | _BILLIONS,
    {"M": 1e3, "MM": 1e6},
    {"K": 1e3, "k": 1e3, "M": 1e6, "m": 1e6} | _BILLIONS,
]
CLEAR_ALONE = {"K", "k", "MM"}
"""Written against the digits, these need no other multiple beside them."""
# Tons are left out, as there are three of them.
UNITS = [
    {"mm": 0.001, "cm": 0.01, "m": 1, "km": 1000, "in": 0.0254, "ft": 0.3048}
    | {"metres": 1, "meters": 1, "inches": 0.0254, "feet": 0.3048},
    {"g": 0.001, "kg": 1, "tonnes": 1000, "lb": 0.45359237, "lbs": 0.45359237},
    {"kpa": 1, "mpa": 1000, "bar": 100, "psi": 6.894757293},
    {"gal": 1 / 42, "bbl": 1, "bbls": 1, "mbbl": 1000},
    {"scf": 0.001, "mcf": 1, "mscf": 1, "mmcf": 1000, "mmscf": 1000, "bcf": 1e6},
    {"sec": 1 / 3600, "min": 1 / 60, "hr": 1, "hrs": 1, "hours": 1, "day": 24, "days": 24},
]
WIDEST_STEP = np.log(30)
"""Between neighbouring amounts. It is halfway to the thousand by which a false multiple is out."""
SAME_SIZE = np.log(1.5)
_SUFFIXED = r"^(?P<number>[^A-Za-z'′’]*\d)(?P<space> ?)(?P<suffix>[A-Za-z]+)$"


class Resized(NamedTuple):
    texts: pa.Array
    """With one unit, or none."""
    factors: NDArray | float = 1.0
    """What each one's number is to be multiplied by."""
    meaning: str = ""
    unit: str = ""
    """A suffix that was taken off the texts, and is now the column's unit."""
    doubt: str = ""


class _Cells(NamedTuple):
    texts: pa.Array
    numbers: pa.Array
    """The text before each suffix. It is null where there is none."""
    suffixes: list[str]
    """The commonest first."""
    which: NDArray
    """Each text's position in `suffixes`, or one past the end."""
    is_attached: bool
    logs: NDArray
    """The logarithm of each number's size, as it is written."""

    def each(self, by_suffix: list[float]) -> NDArray:
        return np.array([*by_suffix, 1.0])[self.which]

    def written_in(self, unit: str) -> pa.Array:
        ending = (pa.scalar(text, self.texts.type) for text in (unit, ""))
        return pc.coalesce(pc.binary_join_element_wise(self.numbers, *ending), self.texts)


def in_one_size(name: str, texts: pa.Array, reading: Reading) -> Resized:
    """In the unit of the study or the header, or else that of the bare cells, or the commonest."""
    known = reading.known_format(name)
    cells = _split(name, texts, known.decimal if known else reading.decimal)
    if cells is None:
        return Resized(texts)
    stated = (known and known.unit) or reading.units.get(name) or split_unit(name)[1]
    written = {suffix.lower() for suffix in cells.suffixes}
    units = next((sizes for sizes in UNITS if sizes.keys() >= written), {})
    if stated.lower() in units:
        # A capital letter alone would not be read as a unit.
        return _converted(cells, units, stated if len(stated) > 1 else stated.lower())
    if multiplied := _multiplied(cells, stated, are_new_rows=bool(known)):
        return multiplied
    if not units:
        return Resized(texts)
    if unit := cells.suffixes[0] if known else _unit_of_bare_cells(cells, units):
        return _converted(cells, units, unit)
    doubt = (
        f"{name} has bare numbers beside cells in {listed(cells.suffixes)}, and they may not be in "
        f"{cells.suffixes[0]} (put their unit in the column's name, in brackets)"
    )
    return _converted(cells, units, cells.suffixes[0])._replace(doubt=doubt)


def _split(name: str, texts: pa.Array, mark: str | None) -> _Cells | None:
    spelled = pc.replace_substring_regex(texts, r"^([\d.,]+)['′’]$", r"\1 ft")
    numbers, space, suffix = pc.extract_regex(spelled, _SUFFIXED).flatten()
    counts = pc.value_counts(suffix.drop_null()).to_pylist()
    found = [one["values"] for one in sorted(counts, key=lambda one: -one["counts"])]
    are_sizes = any(sizes.keys() >= set(found) for sizes in MULTIPLES) or any(
        sizes.keys() >= {s.lower() for s in found} for sizes in UNITS
    )
    if not found or not are_sizes or names_a_code(name):
        return None
    which = pc.index_in(suffix, pa.array(found, suffix.type)).fill_null(len(found)).to_numpy()
    sizes = np.abs(written_numbers(name, pc.coalesce(numbers, texts), mark)[0])
    is_attached = not pc.any(pc.equal(space, " ")).as_py()
    logs = np.log(np.where(sizes > 0, sizes, np.nan))
    return _Cells(texts, numbers, found, which, is_attached, logs)


def _converted(cells: _Cells, units: dict[str, float], unit: str) -> Resized:
    """With the bare cells taken to be in this unit."""
    if not (others := [suffix for suffix in cells.suffixes if suffix != unit]):
        return Resized(cells.texts)
    factors = cells.each([units[s.lower()] / units[unit.lower()] for s in cells.suffixes])
    return Resized(cells.written_in(unit), factors, f"{listed(others)} converted to {unit}")


def _multiplied(cells: _Cells, stated: str, are_new_rows: bool) -> Resized | None:
    """The suffixes as thousands and millions, unless they are labels such as `1B` and `2K`."""
    found = cells.suffixes
    is_alone = len(found) == 1 and np.isnan(cells.logs[cells.which == 1]).all()
    is_clear = len(found) > 1 or (cells.is_attached and found[0] in CLEAR_ALONE)
    is_money = pc.any(pc.match_substring_regex(cells.texts, "[$€£¥]")).as_py()
    for sizes in (sizes for sizes in MULTIPLES if is_clear and sizes.keys() >= set(found)):
        if is_alone and not (stated or is_money or are_new_rows):
            # No other size shows whether 350K is in kelvins, or 12MM in millimetres.
            return Resized(cells.written_in(""), unit=found[0])
        unit = stated if stated in sizes else ""
        multiples = [sizes[suffix] / sizes.get(unit, 1) for suffix in found]
        factors = cells.each(multiples)
        step = _widest_step(cells.logs + np.log(factors))
        if is_money or are_new_rows or step <= max(WIDEST_STEP, _widest_step(cells.logs)) + 1e-9:
            meaning = listed(f"{s} as {m:,.10g}" for s, m in zip(found, multiples, strict=True))
            return Resized(cells.written_in(""), factors, meaning, unit)
    return None


def _widest_step(logs: NDArray) -> float:
    return np.diff(np.sort(logs[~np.isnan(logs)])).max(initial=0)


def _unit_of_bare_cells(cells: _Cells, units: dict[str, float]) -> str | None:
    """The one unit in which they are as large as the marked cells. A written one comes first."""
    logs = cells.logs + np.log(cells.each([units[s.lower()] for s in cells.suffixes]))
    is_bare, is_known = cells.which == len(cells.suffixes), ~np.isnan(logs)
    bare, marked = logs[is_bare & is_known], logs[~is_bare & is_known]
    if not len(bare) or not len(marked):
        return cells.suffixes[0]
    spread = np.r_[bare - bare.mean(), marked - marked.mean()].std()
    allowed = SAME_SIZE + 2 * spread * np.sqrt(1 / len(bare) + 1 / len(marked))
    for candidates in (cells.suffixes, list(units)):
        by_size = {np.log(units[unit.lower()]): unit for unit in reversed(candidates)}
        fitting = [s for s in by_size if abs(bare.mean() + s - marked.mean()) < allowed]
        if fitting:
            return by_size[fitting[0]] if len(fitting) == 1 else None
    return None
