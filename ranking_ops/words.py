"""The words in a column's name, and the vocabulary that roles are read from."""

import re
from functools import lru_cache

from ranking_ops.units import UNITS, split_unit


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What a row can be a sample of. Repeats of its id make a group.
WELLS = _set("well wells wellbore bore borehole hole drillhole bhid dhid api uwi uwbi pozo")
PEOPLE = _set("patient subject participant respondent person customer client user student player")
# Alone, these are often amounts or kinds. They name someone only with an ID or a number after them.
PARTIES = _set(
    "cust member employee emp passenger borrower applicant animal account acct household"
)
SUBJECTS = WELLS | PEOPLE | PARTIES
PERMITS = _set("permit license licence file")
HOLDINGS = _set("pad lease operator oper rig cnty")
ROWS = _set("row index idx sample record obs observation serial seq sl sr plug visit measurement")
DOCUMENTS = _set(
    "file permit lease license licence order invoice transaction ticket loan policy claim case "
    "application contract listing parcel job report phone card entity id"
)
KEYS = _set("id ids uid uuid guid key identifier ident ssn mrn isbn vin pid propnum")
NUMBERINGS = _set("no number num nr nbr # code index idx ref")
LABELS = _set("name names nm label alias")
PERSONAL = _set("surname fullname email phone address url")
CLASSES = _set(
    "class classes facies lithofacies electrofacies litho lith lithology type category cat code "
    "label cluster species segment zone formation status diagnosis cultivar variety digit kind "
    "zip zipcode postcode region county state district genre rocktype cd"
)
AMOUNTS = _set(
    "count counts cnt n num number total sum amount qty quantity rating score stars grade level "
    "rank quality size age thickness depth length top rate pct percent per ratio price cost"
)
GENERIC_RESPONSES = _set("y target outcome response output result")
PLACEHOLDERS = _set(
    "feature feat var variable col column input attr attribute sensor channel noise"
)
AXES = _set(
    "time t day days date week month year yr hour minute second step period timestamp epoch "
    "depth dept md tvd stage stages age dose distance temperature temp pressure cycle size length"
)
GEOMETRY = _set("len ft azimuth azi inclination dip strike bearing spacing elevation elev width")
COORDINATES = _set("lat latitude latitud lon lng long longitude easting northing")
PLACES = _set(
    "coord coords coordinate loc location utm pos position surface surf bh bottom hole mid shl bhl "
    "sh sl top heel toe head wh point centroid gps grid map proj state plane sp zone wgs nad etrs "
    "dd dec decimal deg degrees m ft km"
)

HYDROCARBONS = _set("oil gas boe liquid liquids liq condensate cond ngl hydrocarbon crude")
WATER = _set("water wat wtr")
PRODUCTION = _set(
    "prod production produced producing eur bopd boepd mcfd mcfpd bwpd qo qg qw qi qoil qgas "
    "reserves recovery recovered npv gor wor glr cgr wgr wcut watercut cumoil cumgas flared vented "
    "irr breakeven payout"
)
ACCUMULATIONS = _set("cum cumul cumulative first peak best ip initial last lifetime ultimate ytd")
DURATIONS = _set("d day days m mo mos mon month months wk week weeks y yr yrs year years hours hrs")
SUMMARIES = _set(
    "total tot sum avg average mean median max maximum min minimum std daily weekly monthly annual "
    "yearly quarterly net gross rate vol volume amount amt value next final q"
)
NUMBER_WORDS = _set("one two three six nine twelve")
RESCALINGS = _set(
    "log ln sqrt scaled norm normalized normalised standardized nscore ns zscore transformed copy "
    "rank percentile quantile quartile decile bin binned bucket band tier adj adjusted raw "
    "rounded thousands millions k per"
)
PREDICTIONS = _set(
    "pred predicted prediction fitted hat forecast estimate estimated residual error"
)
RATES = _set("per ratio norm normalized intensity")
MONEY = _set("revenue revenues royalty royalties tax taxes sales income")
# A name with one of these describes the rock, the design or the past, whatever fluid it mentions.
INPUTS = _set(
    "saturation sat gravity grav api viscosity visc density price cost pressure press temperature "
    "temp content place ooip ogip giip stoiip depth contact column thickness pay zone window "
    "inj injected injection lift frac fracture fluid pumped proppant sand slick load treatment "
    "date start type method formation fvf solution perm permeability porosity compressibility "
    "offset parent neighbor neighbour nearby prior previous prev lag baseline count interval "
    "length tubing casing choke specific quality show shows"
)
# Properties of the reservoir, which no design can change.
ROCK = _set(
    "porosity por phi phie perm permeability saturation sat sw toc brittleness brittle thickness "
    "isopach pay clay vsh vshale gamma gr resistivity impedance modulus poisson maturity vitrinite "
    "ooip ogip gravity tvd elevation elev dip"
)
_GLUE = _set("current original pct cut ratio factor of to lateral perm por test stage wh")
_KNOWN = (
    SUBJECTS | ROWS | DOCUMENTS | KEYS | NUMBERINGS | LABELS | PERSONAL | CLASSES | COORDINATES
    | PLACES | HYDROCARBONS | WATER | PRODUCTION | ACCUMULATIONS | DURATIONS | SUMMARIES
    | RESCALINGS | PREDICTIONS | INPUTS | AMOUNTS | AXES | _GLUE | {"ft", "foot", "bbl", "mcf"}
)  # fmt: skip
_PIECES = frozenset(word for word in _KNOWN if len(word) > 2) | _set("id no ft mo yr wh bh")
_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+|#")


@lru_cache(maxsize=20_000)
def words(name: str) -> tuple[str, ...]:
    """`First6BOE`, `first_6_boe` and `FIRST6BOE` are all (first, 6, boe). A unit is left off."""
    spaced = split_unit(name)[0].replace("/", " per ")
    found = [word.lower() for word in _WORD.findall(spaced)]
    return tuple(part for word in found for part in _pieces(word) or [word])


@lru_cache(maxsize=20_000)
def _pieces(word: str) -> tuple[str, ...]:
    """The known words that make up the whole of `word`, if any do."""
    if word in _KNOWN or word in UNITS:
        return (word,)
    if axis := re.fullmatch("([xy])(coord|loc|pos|utm).*|(utm|surf|bh|coord)([xyen])", word):
        return tuple(filter(None, axis.groups()))
    for end in range(min(len(word), 14), 1, -1):
        if word[:end] in _PIECES and len(word) < 60:
            rest = _pieces(word[end:]) if word[end:] else ()
            if rest and rest[0] in _PIECES:
                return (word[:end], *rest)
    return ()


def letters(name: str) -> tuple[str, ...]:
    """The words that are not numbers."""
    return tuple(word for word in words(name) if not word.isdecimal())


def is_placeholder(name: str) -> bool:
    """A name such as `x1`, `b` or `feature_7`, which says nothing about the column."""
    return all(len(word) == 1 or word in PLACEHOLDERS for word in letters(name))


def names_a_code(name: str) -> bool:
    """`Well No`, `Pad`, `store_id` and `Zone` do. `Number of wells` and `Well depth` do not."""
    *before, last = letters(name) or [""]
    owners = SUBJECTS - {"wells"} | DOCUMENTS | HOLDINGS
    if last in NUMBERINGS and before:
        return before[-1] in owners | ROWS or last == "code"
    return last in KEYS | LABELS | CLASSES or (last in owners and owners.issuperset(before))


def names_a_measurement(name: str) -> bool:
    said = set(letters(name))
    is_measured = bool(split_unit(name)[1] or said & (AXES | AMOUNTS | GEOMETRY) - NUMBERINGS)
    return is_measured and not said & (NUMBERINGS | KEYS) and not names_a_code(name)


def denies(label: str, other: str) -> bool:
    """Whether the label says that the other did not happen, as `No hit` does. `North` does not."""
    starts = [(_WORD.findall(text) or [""])[0].lower() for text in (label, other)]
    is_denial = [word in {"no", "non", "not", "none", "without"} for word in starts]
    is_prefixed = label.lower() in {prefix + other.lower() for prefix in ("no", "non", "un", "in")}
    return is_prefixed or is_denial == [True, False]
