"""A column of text cells as numbers, dates or labels."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ranking_ops.errors import InputError
from ranking_ops.phrases import counted, listed
from ranking_ops.sources.dates import DATE, written_dates
from ranking_ops.sources.notations import in_parts
from ranking_ops.sources.numbers import plain_numbers, written_numbers
from ranking_ops.sources.reading import Format, Reading
from ranking_ops.sources.sizes import Resized, in_one_size
from ranking_ops.sources.spelling import matching
from ranking_ops.words import names_a_code, names_a_measurement

GAPS = (
    "", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "\\n", "?", "#n/a", "#na", "#div/0!",
    "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!",
    "-1.#ind", "-1.#ind00", "1.#qnan", "-1.#qnan", "1.#qnan0", "1.#inf", "-1.#inf", "-nan(ind)",
)  # fmt: skip
NAMES = ("NA", "Na", "Nan", "Nat")
"""Among labels, these gaps can be a region, an element or a person."""
# Among labels these can be real levels. Among numbers they are not.
GAPS_AMONG_NUMBERS = ("-", "--", "---", "–", "—", ".", "none", "nil", "missing", "unknown", "nd")
PROBED = 200
FEW_LEVELS = 10
MOST_LEVELS_MERGED = 2000


def cell_text(value: Any) -> str:
    """A workbook's or a frame's cell as text that reads back as the same value."""
    if not isinstance(value, float | np.floating):
        return str(value)
    text = repr(float(value)).removesuffix(".0")
    # 1.234 could be taken for a thousand and more. 1.2340 cannot.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def text_column(texts: Iterable[str | None]) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array([text or None for text in texts], pa.string())])


def object_texts(column: pd.Series) -> pa.ChunkedArray:
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return text_column(None if gap else cell_text(value) for value, gap in pairs)


def typed(name: str, cells: pa.ChunkedArray, reading: Reading) -> NDArray | pd.Series:
    """Floats, dates or text: the known kind, or whichever nearly all of the cells are."""
    known = reading.known_format(name)
    mark = known.decimal if known else reading.decimal
    numbers = plain_numbers(cells, mark)
    if numbers is None:
        cells = pc.utf8_trim_whitespace(cells)
        is_gap, is_name = _among(cells, GAPS), pc.is_in(cells, pa.array(NAMES, cells.type))
        numbers = plain_numbers(pc.if_else(is_gap, None, cells), mark)
        if numbers is None or (known and known.kind == "category"):
            is_gap = pc.and_not(is_gap, is_name)
        else:
            reading.gaps_are_na |= bool(pc.any(is_name).as_py())
        cells = pc.if_else(is_gap, None, cells)
    are_codes = not known and numbers is not None and _are_codes(name, cells, numbers)
    if are_codes or (known and known.kind == "category"):
        return cells.to_pandas().astype("str")
    if numbers is not None:
        if mark == ",":
            reading.formats[name] = Format("number", mark)
        return numbers
    encoded = cells.cast(pa.large_string()).combine_chunks().dictionary_encode()
    texts, codes = encoded.dictionary, encoded.indices.fill_null(-1).to_numpy()
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))
    values = (
        _as_known(name, texts, known, reading)
        if known
        else _measurements(name, texts, counts, reading)
    )
    if values is None:
        labels = texts.to_pandas()
        values = _labels(name, labels, counts, reading) if reading.tidy else labels
    return pd.Series(values.array.take(codes, allow_fill=True))


def _as_known(name: str, texts: pa.Array, known: Format, reading: Reading) -> pd.Series:
    if known.kind == "date":
        return written_dates(
            name, texts.to_pandas(), known.date_order or reading.date_order, reading
        )
    numbers, found = _numbers(name, in_one_size(name, texts, reading), known.decimal)
    if found.unit and known.unit and found.unit.lower() != known.unit.lower():
        raise InputError(f"{name} is in {found.unit}, but was in {known.unit}. Convert it.")
    return _in_percent(name, texts, numbers, reading)


def _numbers(name: str, resized: Resized, mark: str | None) -> tuple[pd.Series, Format]:
    numbers, written = written_numbers(name, resized.texts, mark)
    values = pd.Series(numbers * resized.factors)
    if values.isna().any() and (found := in_parts(resized.texts.to_pandas(), values.notna())):
        # A bare number beside 2:30 could be in any unit.
        is_bare = not found[1].unit or written.unit in (found[1].unit, "°", "hr", "hrs", "hours")
        both = found[0].fillna(values) if is_bare else found[0]
        if both.count() > values.count():
            return both, found[1]
    return values, replace(written, unit=written.unit or resized.unit)


def _among(cells: Any, words: tuple[str, ...]) -> Any:
    return pc.is_in(pc.ascii_lower(cells), pa.array(words, cells.type))


def _are_codes(name: str, cells: Any, numbers: NDArray) -> bool:
    """Whether reading as numbers would lose leading zeros or digits of an id."""
    if (np.floor(numbers) < numbers).any():
        return False
    widths = pc.binary_length(cells)
    long = cells.filter(pc.greater(widths, 15))
    if pc.any(pc.match_substring_regex(long, r"^\d+[1-9]$")).as_py():
        return True
    padded = cells.filter(pc.and_(pc.starts_with(cells, "0"), pc.greater(widths, 1)))
    count = pc.sum(pc.match_substring_regex(padded, r"^0+[1-9]\d*$")).as_py()
    if count and names_a_measurement(name):
        return False
    # One 08 among ordinary amounts is a slip.
    return bool(count) and (
        count > max(1, 0.02 * len(cells)) or len(pc.unique(widths.drop_null())) == 1
    )


def _measurements(
    name: str, texts: pa.Array, counts: NDArray, reading: Reading
) -> pd.Series | None:
    """The distinct texts as numbers or dates, unless too many of them are neither."""
    probe = texts[:: max(len(texts) // PROBED, 1)].to_pylist()
    is_bound = pc.match_substring_regex(texts, "^[<>≤≥]").to_numpy(zero_copy_only=False)
    if 2 * sum(bool(DATE.fullmatch(text)) for text in probe) >= len(probe):
        values, written = written_dates(name, texts.to_pandas(), reading.date_order, reading), None
    elif 2 * sum(bool(re.match(r"(\W{0,3}|[NSEW] ?|PT?)\d", text)) for text in probe) >= len(probe):
        resized = in_one_size(name, texts, reading)
        values, written = _numbers(name, resized, reading.decimal)
        are_bands = is_bound.sum() >= values[~is_bound].count()
        if are_bands or _are_codes(name, texts, values.to_numpy()):
            return None
    else:
        return None
    read = values.notna().to_numpy()
    stray = ~read & ~_among(texts, GAPS + GAPS_AMONG_NUMBERS).to_numpy(zero_copy_only=False)
    if not _are_stray(counts[stray], counts[read]):
        return None
    is_label = any(matching(label, [name]) for label in reading.labels)
    is_altered = (is_bound | ~read).any() or (written and (resized.meaning or resized.unit))
    if (is_label and is_altered) or _are_labels(name, texts.filter(pa.array(stray)), values):
        return None
    undo = f"`kinds: {{{name}: category}}` keeps the text."
    if bounds := counts[is_bound & read].sum():
        message = f"In {name}, < or > is read as the bound itself, in {counted(bounds, 'cell')}."
        reading.guessed([name], f"{message} {undo}", bounds)
    if lost := counts[~read & ~_among(texts, GAPS).to_numpy(zero_copy_only=False)].sum():
        words = listed((repr(word[:30]) for word in texts.filter(pa.array(~read)).to_pylist()), 3)
        message = (
            f"{name} holds {'numbers' if written else 'dates'}, so other text is read as a gap"
        )
        reading.guessed([name], f"{message}: {words} in {counted(lost, 'cell')}. {undo}", lost)
    if written:
        if resized.meaning:
            reading.guessed([name], f"{name} is read with {resized.meaning}. {undo}")
        if resized.doubt:
            reading.guessed([name], f"{resized.doubt}.", doubt=resized.doubt)
        reading.formats[name] = written
        if written.unit:
            reading.units.setdefault(name, written.unit)
    return _in_percent(name, texts, values, reading) if written else values


def _in_percent(name: str, texts: pa.Array, values: pd.Series, reading: Reading) -> pd.Series:
    """A spreadsheet saves 35% as 0.35, so a column can hold both."""
    is_marked = pc.ends_with(texts, "%").to_numpy(zero_copy_only=False)
    if not (reading.tidy and is_marked.any()):
        return values
    marked, bare = values[is_marked].abs(), values[~is_marked].abs().dropna()
    # Ten times smaller is halfway between the same scale and a hundredth of it.
    is_fraction = (bare > 0) & (bare < marked.median() / 10) & (bare < marked.min())
    if 0 < bare.median() < marked.median() / 10 and bare.max() < marked.max() / 10:
        message = f"{name} mixes percentages and fractions, so 0.35 is read as 35%."
        reading.guessed([name], f"{message} `tidy: false` undoes that.")
        return values.where(is_marked, 100 * values)
    if is_fraction.any():
        doubt = f"{name} may mix percentages and fractions (write them in one way)"
        reading.guessed([name], f"{doubt}.", doubt=doubt)
    return values


def _are_stray(words: NDArray, values: NDArray) -> bool:
    """Whether words with these counts are slips among the values, rather than levels like `3+`."""
    if words.sum() >= values.sum() and not (len(words) <= 2 and len(values) > FEW_LEVELS):
        return False
    total = words.sum() + values.sum()
    if len(values) <= FEW_LEVELS:
        return bool(words.sum() <= max(1, 0.01 * total))
    return bool(len(words) <= 3 or (words.sum() <= 0.2 * total and len(words) <= 0.1 * len(values)))


def _are_labels(name: str, others: pa.Array, values: pd.Series) -> bool:
    """Whether the cells that are not numbers are labels, as the sidetrack 15A is among wells."""
    has_digits = pc.any(pc.match_substring_regex(others, r"\d")).as_py()
    are_whole = values.dtype == float and not (values % 1).any()
    return bool(has_digits and are_whole and names_a_code(name))


def label_keys(texts: pd.Series) -> pd.Series:
    """What the spellings of one label have in common."""
    return texts.str.normalize("NFKC").str.casefold().str.rstrip(".\0").str.split().str.join(" ")


def _labels(name: str, texts: pd.Series, counts: NDArray, reading: Reading) -> pd.Series:
    """Each text in the commonest spelling of its label."""
    if len(texts) > MOST_LEVELS_MERGED:
        return texts
    texts = texts.str.normalize("NFC")
    keys = label_keys(texts)
    if keys.isin(["true", "false"]).all():
        return texts.str.capitalize()
    if keys.isin(["y", "yes", "n", "no"]).all():
        keys = keys.str[0]
    else:
        # In codes such as a and A, or in random keys, case can be all that tells two apart.
        keys = keys.where((texts.str.len() > 2) | (keys == "no"), texts)
    if keys.is_unique or len(texts) > counts.sum() / 2:
        return texts
    merged = texts.iloc[np.argsort(-counts, kind="stable")].groupby(keys).transform("first")
    merged = merged.sort_index()
    changes = [f"{a!r} as {b!r}" for a, b in zip(texts, merged, strict=True) if a != b]
    if changes:
        message = f"In {name}, one label's spellings are merged: {listed(changes, 3)}."
        reading.guessed(
            [name], f"{message} `tidy: false` undoes that.", counts[texts != merged].sum()
        )
    return merged
