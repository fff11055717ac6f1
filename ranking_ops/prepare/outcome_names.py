"""What a column's name says about its kinship with the response."""

from collections.abc import Iterable
from enum import Enum
from itertools import takewhile

from ranking_ops import words as w
from ranking_ops.units import UNITS, split_unit

_OUTPUT_UNITS = frozenset({"mboe", "mbo", "mmcf", "mcf", "bcf", "mscf", "mmscf", "mcfe", "bcfe"})
_HORIZONS = w.ACCUMULATIONS | w.DURATIONS | w.NUMBER_WORDS
_MODIFIERS = _HORIZONS | w.SUMMARIES | w.RESCALINGS | w.PREDICTIONS | UNITS | {"of", "to"}
_FLUIDS = w.HYDROCARBONS | w.WATER
_AROUND_PRODUCTION = _MODIFIERS | _FLUIDS | w.PRODUCTION | w.WELLS | _OUTPUT_UNITS | {
    "ratio", "cut", "factor", "yield", "equivalent", "flow", "test", "sales", "revenue", "date",
    "sold", "runs", "wh", "wellhead", "wti",
}  # fmt: skip
_STATES = {
    "status", "stat", "active", "inactive", "shut", "shutin", "plugged", "plugging", "abandon",
    "abandoned", "abandonment", "suspended",
}  # fmt: skip
_DAYS = {"date", "dt", "month", "year"}
_PRODUCING = {"prod", "production", "producing"}
_AROUND_STATES = _DAYS | _PRODUCING | {
    "current", "code", "cd", "desc", "description", "flag", "eff", "effective", "is", "in", "of",
    "and", "since",
}  # fmt: skip
_LEVELS = {"total", "tot", "avg", "average", "mean", "median", "max", "maximum", "min", "minimum"}
_VOLUME_UNITS = _OUTPUT_UNITS | {"bbl", "bbls", "mbbl", "stb", "mstb", "boe", "scf", "sm", "bopd"}
_EARLIER = frozenset({"prior", "previous", "prev", "lag", "baseline", "parent", "offset"})


class Kinship(Enum):
    """How the names are related, and the association with the response that must confirm it."""

    PRODUCTION = "it is another measure of production", 0.0
    STATUS = "it is known only after the well has produced", 0.0
    PERHAPS_PRODUCTION = "it is named like production, and follows the response", 0.5
    SAME_QUANTITY = "it is named as the response in another form, and follows it", 0.3
    VARIANT = "it is named as a variant of the response, and follows it", 0.5
    MENTIONS_PRODUCTION = "it is named after production, and follows the response closely", 0.85
    MENTIONS_RESPONSE = "it is named after the response, and follows it closely", 0.95

    def __init__(self, reason: str, needed: float):
        self.reason, self.needed = reason, needed


def kinships(names: Iterable[str], response: str, are_wells: bool) -> dict[str, Kinship | None]:
    """`are_wells` says that some column names a well."""
    names, target = list(names), w.words(response)
    of_production = _is_production(target) or _mentions_production(target)
    # Water could be pumped in, but not if the table has oil under the same name.
    of_production = of_production or any(
        _swapped_word(target, w.words(name)) in _FLUIDS
        and _kinship(response, name, are_wells, True) is Kinship.PRODUCTION
        for name in names
        if _is_production(w.words(name))
    )
    return {name: _kinship(name, response, are_wells, of_production) for name in names}


def _kinship(name: str, response: str, are_wells: bool, of_production: bool) -> Kinship | None:
    said, target = w.words(name), w.words(response)
    is_a_time = _is_a_time(said) and not _is_a_time(target) and not _is_later_status(said)
    if is_a_time or _EARLIER.intersection(said) - set(target):
        return None
    swapped = _swapped_word(said, target)
    is_a_wells = _is_a_wells(said) and not set(said) <= w.HYDROCARBONS | w.SUMMARIES | {"recovery"}
    if of_production and (are_wells or is_a_wells or _is_a_wells(target)):
        if _is_later_status(said):
            return Kinship.STATUS
        # Total water, and water per foot, are also a frac design.
        if swapped in _FLUIDS and (_is_production(said) or not {"per", "total"} & set(said)):
            return Kinship.PRODUCTION
        if _is_production(said):
            return Kinship.PERHAPS_PRODUCTION if _may_be_input(name) else Kinship.PRODUCTION
    own, wanted = _core(said), _core(target)
    extra = set(said) ^ set(target)
    is_within = bool(own and wanted) and (_covers(own, wanted) or _covers(wanted, own))
    # With nothing but the spelling to tell them apart, `fuel` and `fuelshare` are two things.
    is_another_word = own != wanted and extra <= {*own, *wanted} and bool(extra)
    if is_within and _covers(own, wanted) and _covers(wanted, own) and not is_another_word:
        if w.PREDICTIONS & extra:
            return Kinship.SAME_QUANTITY
        if all(word.isdecimal() for word in extra):
            # CO and CO2, or x1 and x2, are different things.
            is_word = len("".join(own)) > 2 and not w.is_placeholder(name)
            return Kinship.VARIANT if is_word or own == ["y"] else None
        return (
            Kinship.SAME_QUANTITY if own == ["y"] or not w.is_placeholder("_".join(own)) else None
        )
    if (is_within and w.RESCALINGS & extra) or (not own and w.PREDICTIONS.intersection(said)):
        return Kinship.VARIANT
    if of_production and (_mentions_production(said) or w.MONEY.intersection(said) or swapped):
        return Kinship.MENTIONS_PRODUCTION
    return Kinship.MENTIONS_RESPONSE if is_within and not w.is_placeholder(name) else None


def _is_a_wells(said: tuple[str, ...]) -> bool:
    """`Oil12` and `EUR` can only be a well's. A factory too has `Production` and an `Oil flow`."""
    named = {word for word in said if not word.isdecimal()}
    is_plain = named <= {"prod", "production", "produced"} | _MODIFIERS or "flow" in named
    return _is_production(said) and not is_plain


def _is_later_status(said: tuple[str, ...]) -> bool:
    """`WellStatus`, `Abandonment date` and `LastProdDate` are. `Lease status` is not."""
    named, is_a_day = set(said) - w.WELLS - _AROUND_STATES, bool(_DAYS.intersection(said))
    if named in ({"plug"}, {"p", "a"}, {"pa"}):
        return is_a_day
    if named in ({"last"}, {"latest"}, {"end"}):
        return bool(_PRODUCING.intersection(said)) and (is_a_day or "end" in named)
    return bool(named & _STATES) and named <= _STATES | {"last", "latest"}


def _is_a_time(said: tuple[str, ...]) -> bool:
    """`Producing days` and `FirstOilYear` are times. `Oil first year` and `Oil 90 days` are not."""
    spans = {word for word in w.DURATIONS if len(word) > 3}
    if len(said) < 2 or any(word.isdecimal() or word in {"per", *w.NUMBER_WORDS} for word in said):
        return False
    ends_in_one = said[-1] in spans and said[-2] not in w.ACCUMULATIONS | {"next"}
    return ends_in_one or (said[0] in spans and said[0].endswith("s"))


def _numerator(said: tuple[str, ...]) -> list[str]:
    return list(takewhile(lambda word: word != "per", said))


def _core(said: tuple[str, ...]) -> list[str]:
    """The quantity itself: `log_price_per_sqft_2024` is `price`."""
    named = [word for word in _numerator(said) if not word.isdecimal()]
    return [word for word in named if word not in _MODIFIERS] or (
        ["y"] if named[:1] == ["y"] else []
    )


def _covers(longer: list[str], shorter: list[str]) -> bool:
    """Whether each word of `shorter` is in `longer`, in full or abbreviated."""

    def same(one: str, other: str) -> bool:
        short, long = sorted((one, other), key=len)
        return one == other or (len(short) >= 3 and long.startswith(short))

    return all(any(same(word, other) for other in longer) for word in shorter)


def _is_production(said: tuple[str, ...]) -> bool:
    """`CumGas`, `IP90` and `Water cut` are. `Water Saturation` and `Total Water` are not."""
    top = _numerator(said)
    named = {word for word in top if not word.isdecimal()}
    numbered = len(named) < len(set(top)) or bool(named & w.NUMBER_WORDS)
    if named & w.INPUTS and not {"to", "date"} <= named:
        return False
    if not named <= _AROUND_PRODUCTION:
        accumulates = named & (w.ACCUMULATIONS - {"initial"})
        return bool("eur" in top[:2] or (accumulates and named & (w.HYDROCARBONS | {"prod"})))
    if named & (w.HYDROCARBONS - {"liquid", "liq"} | _OUTPUT_UNITS):
        return True
    if named & w.PRODUCTION:
        return True
    if named & _FLUIDS:
        # Water and liquid are also what is pumped in.
        return bool(named & (_HORIZONS - {"m"} | {"cut"}) or (numbered and len(named) == 1))
    return bool(named & {"cum", "cumulative", "ip"} and numbered) or {"peak", "rate"} <= named


def _may_be_input(name: str) -> bool:
    """Whether a name that reads as production leaves open what flowed, or that anything did.

    A pump too has a `Peak Rate`, a mud log has `Total Gas`, and a `Volume Factor` is the fluid's.
    """
    named = set(w.words(name))
    if (named | set(w.words(split_unit(name)[1]))) & (w.PRODUCTION | _VOLUME_UNITS):
        return False
    if named & _FLUIDS:
        return "factor" in named or named <= _FLUIDS | _LEVELS
    return not any(word.isdecimal() or word in w.NUMBER_WORDS for word in named)


def _mentions_production(said: tuple[str, ...]) -> bool:
    named = set(_numerator(said))
    return bool(named & (w.HYDROCARBONS | w.PRODUCTION) and not named & w.INPUTS)


def _swapped_word(said: tuple[str, ...], target: tuple[str, ...]) -> str | None:
    """What stands in the place of the response's fluid: WAT in `BORE_WAT_VOL`."""
    if len(said) != len(target):
        return None
    changed = [(one, other) for one, other in zip(said, target, strict=True) if one != other]
    if len(changed) != 1 or changed[0][1] not in _FLUIDS:
        return None
    word = changed[0][0]
    return word if word in _FLUIDS or (len(said) > 2 and word not in w.INPUTS) else None
