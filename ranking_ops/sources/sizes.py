"""Cells of one column in several sizes of unit: `899K` beside `2.9MM`, or `ft` beside `m`."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ranking_ops.sources.reading import Format
from ranking_ops.sources.spelling import listed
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
    {"mm": 0.001, "cm": 0.01, "m": 1, "km": 1000, "in": 0.0254, "ft": 0.3048, "feet": 0.3048},
    {"g": 0.001, "kg": 1, "tonnes": 1000, "lb": 0.45359237, "lbs": 0.45359237},
    {"kpa": 1, "mpa": 1000, "bar": 100, "psi": 6.894757293},
    {"gal": 1 / 42, "bbl": 1, "bbls": 1, "mbbl": 1000},
    {"scf": 0.001, "mcf": 1, "mscf": 1, "mmcf": 1000, "mmscf": 1000, "bcf": 1e6},
    {"sec": 1 / 3600, "min": 1 / 60, "hr": 1, "hrs": 1, "hours": 1, "day": 24, "days": 24},
]
_SUFFIXED = r"^(?P<number>[^A-Za-z'′’]*\d)(?P<space> ?)(?P<suffix>[A-Za-z]+)$"


class Resized(NamedTuple):
    texts: pa.Array
    """With one unit, or none."""
    factors: NDArray | float = 1.0
    """What each one's number is to be multiplied by."""
    meaning: str = ""


def in_one_size(name: str, texts: pa.Array, known: Format | None = None) -> Resized:
    """In the known unit, or else the commonest."""
    number, space, suffix = pc.extract_regex(texts, _SUFFIXED).flatten()
    counts = pc.value_counts(suffix.drop_null()).to_pylist()
    found = [one["values"] for one in sorted(counts, key=lambda one: -one["counts"])]
    if not found or names_a_code(name):
        return Resized(texts)
    is_attached = not pc.any(pc.equal(space, " ")).as_py()
    multiples = next((sizes for sizes in MULTIPLES if sizes.keys() >= set(found)), None)
    units = next((sizes for sizes in UNITS if sizes.keys() >= {s.lower() for s in found}), None)
    if multiples and (len(found) > 1 or (is_attached and found[0] in CLEAR_ALONE)):
        unit, factors, of_bare = "", [multiples[s] for s in found], 1.0
        meaning = listed(f"{s} as {multiples[s]:,.0f}" for s in found)
    elif units and len({*found, unit := _wanted(units, found[0], known)}) > 1:
        # A bare number could be in any of them.
        factors, of_bare = [units[s.lower()] / units[unit.lower()] for s in found], np.nan
        meaning = f"{listed(s for s in found if s != unit)} in {unit}"
    else:
        return Resized(texts)
    which = pc.index_in(suffix, pa.array(found, suffix.type)).fill_null(len(found)).to_numpy()
    joined = pc.binary_join_element_wise(number, *(pa.scalar(s, texts.type) for s in (unit, "")))
    return Resized(pc.coalesce(joined, texts), np.array([*factors, of_bare])[which], meaning)


def _wanted(units: dict[str, float], commonest: str, known: Format | None) -> str:
    return known.unit if known and known.unit.lower() in units else commonest
