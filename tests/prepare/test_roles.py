"""Roles on tables of many kinds. Each case adds one column to a plain table."""

import numpy as np
import pandas as pd
import pytest

from ranking_ops import InputError

N = 240
RNG = np.random.default_rng(0)
A, B, NOISE, OTHER = RNG.normal(size=(4, N))
Y = 100 * np.exp(0.4 * A + 0.3 * B + 0.2 * NOISE)
ROW = np.arange(N)
SHUFFLED = RNG.permutation(N)
WHOLE = 5000 + 7 * SHUFFLED + SHUFFLED % 5
LOOSE = Y * np.exp(0.55 * OTHER)  # Its correlation with the response is about 0.65.
CLOSE = Y * np.exp(0.2 * OTHER)  # And this one's, about 0.93.
LENGTH = np.exp(0.3 * OTHER)


def labels(prefix, numbers):
    return [f"{prefix}{number}" for number in numbers]


@pytest.fixture
def roles(walk):
    def of(columns, response="Oil12", y=Y, **settings):
        frame = pd.DataFrame({"Rock": A, "Design": B, **columns, response: y})
        return walk(frame, response, **settings)("column_roles")["role"]

    return of


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Well", SHUFFLED * 3), ("UWI", labels("100/", ROW)), ("API14", 42e12 + WHOLE * 1e4),
        ("WELLID", WHOLE), ("customerID", WHOLE), ("PassengerId", ROW + 1), ("id", WHOLE * 977),
        ("Permit No", WHOLE), ("PERMIT", WHOLE),
        ("ENTITYID", WHOLE), ("Unnamed: 0", ROW * 2), ("index", WHOLE),
        ("instant", ROW + 1), ("Pozo", labels("P", ROW)), ("Nummer", SHUFFLED + 1),
        ("NDIC", 33_053_000_000 + WHOLE), ("Ticket", labels("T", ROW % 170)),
        ("Surname", labels("S", ROW % 100)), ("Well Name", labels("W", np.minimum(ROW, 220))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_ids(name, values, roles):
    assert roles({name: values})[name] == "id"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("API", 30 + SHUFFLED % 20), ("GR_API", WHOLE), ("Casing ID", 4.5 + OTHER / 9),
        ("Well Spacing", WHOLE), ("Distance to well", WHOLE), ("Fluid", WHOLE), ("Lipid", WHOLE),
        ("Brittleness Index", WHOLE), ("Reynolds Number", WHOLE), ("Number of stages", WHOLE),
        ("Depth", ROW + 1), ("Year", ROW + 1781), ("x1", ROW), ("Zq", np.sort(WHOLE)),
        ("Zq", ROW + 250), ("Zq", np.sort(OTHER)), ("Zq", (1e4 + SHUFFLED) * 1e9),
        ("FieldName", labels("F", ROW % 25)), ("store_id", ROW % 8), ("Loan", WHOLE),
        ("Wellbore", np.where(OTHER > 0, "Horizontal", "Vertical")), ("Household", ROW % 6 + 1),
        ("Member", labels("A", ROW % 4)), ("Wells", ROW % 6), ("Stage Number", ROW % 30),
        ("Bid", WHOLE), ("Solid", WHOLE), ("Void", WHOLE), ("Pad ID", labels("P", ROW // 3)),
        ("Lease name", labels("L", ROW % 110)),
        ("Basin name", labels("B", ROW % 110)), ("Pad", labels("P", ROW // 2)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_inputs_that_look_like_ids(name, values, roles):
    assert roles({name: values})[name] == "feature"


@pytest.mark.parametrize(
    "name",
    ["CumGas", "cum_oil_bbl", "CUMWATER", "Oil24", "IP90", "EUR (MBOE)", "Peak gas rate", "GOR",
     "Water cut", "First 6 months BOE", "Gas_mcf", "OilPerFoot", "12 month water", "Water12",
     "Cum365", "Norm_Prod_1yr", "Oil first year", "WTR_PROD", "Best3MoOil", "Recovery Factor",
     "EURWH_MBOE", "OilEURWH_MBBL", "MCF_SOLD", "MCF_FLARED", "IRR_PCT", "BreakevenWTI"],
)  # fmt: skip
def test_other_production_is_an_outcome_however_loosely_it_follows(name, roles):
    assert roles({name: LOOSE})[name] == "outcome"


@pytest.mark.parametrize(
    "name",
    ["Water Saturation", "Oil Saturation", "Total Fluid (bbl)", "TotalWater_gal", "Frac water",
     "Oil gravity", "Gas price", "OOIP", "Oil in place", "Producing days", "FirstProdYear",
     "Cum water injected", "Gas lift rate", "Water depth", "Parent cum oil", "bbl/ft", "Ip",
     "Water per ft", "Cum proppant", "Net oil pay", "Injection Rate", "Gas content", "DT"],
)  # fmt: skip
def test_real_inputs_stay_however_closely_they_follow(name, roles):
    assert roles({name: CLOSE})[name] == "feature"


@pytest.mark.parametrize(
    ("response", "name", "values", "role"),
    [
        ("y", "q", (Y * 0.158987).round(2), "outcome"),
        ("y", "q", np.log10(Y).round(3), "outcome"),
        ("y", "q", -1 / Y, "outcome"),
        ("y", "q", np.where(ROW % 3, Y, np.nan), "outcome"),
        ("y", "q", pd.qcut(Y, 3, labels=["low", "mid", "high"]), "outcome"),
        ("y", "q", np.median(Y) < Y, "outcome"),
        ("y", "y_pred", LOOSE, "outcome"),
        ("SalePrice", "PricePerSqft", LOOSE, "outcome"),
        ("sales_2024", "sales_2023", LOOSE, "outcome"),
        ("Revenue", "Total revenue YTD", LOOSE, "outcome"),
        ("Cost", "Cost residual", LOOSE, "outcome"),
        ("Cost", "Cost residual", OTHER, "feature"),
        ("Production", "Oil flow", OTHER, "feature"),
        ("Production", "Gas", OTHER, "feature"),
        ("Production", "CumGas", OTHER, "outcome"),
        ("Production", "Status", labels("s", ROW % 3), "feature"),
        ("Total Oil", "Total Water", OTHER, "feature"),
        ("DAY_OIL_VOL", "DAY_WAT_VOL", OTHER, "outcome"),
        ("DAY_OIL_VOL", "DAY_GEL_VOL", OTHER, "feature"),
        ("Price", "Competitor price", CLOSE, "feature"),
        ("Sales", "Sales year", CLOSE, "feature"),
        ("Weight", "Baseline weight", CLOSE, "feature"),
        ("median_house_value", "median_income", CLOSE, "feature"),
        ("x9", "x1", CLOSE, "feature"),
        ("sensor_2", "sensor_1", CLOSE, "feature"),
        ("CO2", "CO", CLOSE, "feature"),
        ("fuelshare", "fuel", CLOSE, "feature"),
        ("Sales", "Sal", CLOSE, "feature"),
        ("Revenue", "Rev_Q1", LOOSE, "outcome"),
        ("Porosity", "Oil", CLOSE, "feature"),
        ("Oil12", "Gas", OTHER > 0, "feature"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_names_and_values_together(response, name, values, role, roles):
    assert roles({name: values}, response)[name] == role


def test_a_ratio_of_the_response_is_an_outcome_but_its_divisor_is_not(roles):
    found = roles({"bbl/ft": Y / LENGTH, "Length": LENGTH})
    assert list(found[["bbl/ft", "Length"]]) == ["outcome", "feature"]


def test_parts_of_a_total_are_outcomes(roles):
    parts = {"casual": WHOLE % 97, "registered": Y.round()}
    found = roles(parts, "rides", sum(parts.values()))
    assert list(found) == ["feature", "feature", "outcome", "outcome", "response"]


@pytest.mark.parametrize(
    "y",
    [NOISE + OTHER, NOISE * OTHER, A + B, 20 * A + B, 50 * (ROW % 2) + A, NOISE > 0],
    ids=range(6),
)
def test_a_function_of_real_inputs_is_no_leak(y, roles):
    found = roles({"x1": NOISE, "x2": OTHER, "x3": ROW % 2}, "y", y)
    assert set(found.drop("y")) == {"feature"}


def test_outcomes_of_a_class(roles):
    left = Y > 110
    columns = {
        "Status": np.where(left, "gone", "here"),
        "Churn reason": np.where(left, labels("r", ROW % 5), None),
        "Churn campaign": ROW % 2,
    }
    found = roles(columns, "Churn", left)
    assert list(found[list(columns)]) == ["outcome", "outcome", "feature"]


def test_free_text_constants_and_sparse_columns_are_excluded(roles):
    columns = {
        "Remarks": labels("the pump was changed on the day ", ROW),
        "Same": 1,
        "Empty": np.nan,
        "Core": np.where(ROW < 100, A, np.nan),
        "Set": np.where(ROW % 4, "train", "test"),
    }
    assert set(roles(columns)[list(columns)]) == {"excluded"}
    assert roles(columns, min_coverage=0.4)["Core"] == "feature"


@pytest.mark.parametrize(
    "pair",
    ["Surface Lat,LONGITUDE", "X (m),Y (m)", "bh_lat,bh_lng", "X_UTM,Y_UTM", "SHL_X,SHL_Y",
     "LAT83,LONG83", "Latitude_WGS84,Longitude_WGS84", "Lat (deg),Lon (deg)", "UTM_E,UTM_N",
     "UTMX,UTMY", "Xcoord,Ycoord", "East,North", "SURFLAT,SURFLONG", "POINT_X,POINT_Y",
     "Easting (ft),Northing (ft)", "Surface Hole Latitude (NAD27),BHL Long", "lat_dd,lon_dd"],
)  # fmt: skip
def test_coordinates(pair, roles):
    assert set(roles(dict.fromkeys(pair.split(","), OTHER))[pair.split(",")]) == {"coordinate"}


def test_names_that_only_resemble_coordinates(roles):
    columns = dict.fromkeys(["Lat Length", "x1", "y1", "E", "N", "Sand per lat"], OTHER)
    assert "coordinate" not in set(roles(columns | {"Perf Lat": WHOLE}))


@pytest.mark.parametrize("names", [labels("7-XY-", ROW // 8), ROW // 8 + 1], ids=["text", "count"])
def test_a_label_within_which_most_features_are_constant_is_the_group(names, walk):
    fixed = {
        "a": A[ROW // 8],
        "b": B[ROW // 8],
        "c": OTHER[ROW // 8],
        "Campo": labels("C", ROW // 24),
    }
    month = pd.Timestamp("2020") + pd.to_timedelta(30 * (ROW % 8), "D")
    frame = pd.DataFrame({"Poço": names, **fixed, "Mês": month, "Choke": NOISE, "y": Y})
    found = walk(frame)("column_roles")
    assert found.attrs["group_column"] == "Poço"
    assert list(found["role"]) == ["group"] + ["feature"] * 6 + ["response"]


def test_a_pad_stays_ranked(roles):
    pad = {"Pad": labels("P", ROW // 4)}
    places = {
        name: labels(name, ROW // size)
        for name, size in [("Town", 12), ("County", 48), ("Basin", 96)]
    }
    assert set(roles(pad | places)) == {"feature", "response"}
    shared = {f"map {i}": RNG.normal(size=N)[ROW // 4] for i in range(6)}
    assert roles(pad | shared | {"Well": labels("W", ROW)})["Pad"] == "feature"


def test_the_id_stays_when_a_few_names_repeat(walk):
    frame = pd.DataFrame({"API": 42e8 + WHOLE, "WellName": labels("W", ROW % 228), "a": A, "y": Y})
    frame["WellNumber"] = labels("H", ROW)
    ids = {walk(frame.head(rows))("column_roles").attrs["id_column"] for rows in (220, 229, 240)}
    assert ids == {"WellName"}


@pytest.mark.parametrize("name", ["Well", "WELL_NAME", "patient_id"])
def test_samples_within_wells_are_grouped(name, roles):
    wells = {name: labels("W", ROW // 20)}
    assert roles(wells)[name] == "group"
    assert roles(wells | {"Unnamed: 0": ROW})[name] == "group"
    assert roles(wells | {"API": 42e8 + WHOLE})[name] == "id"
    assert roles(wells, group=False)[name] == "id"
    assert roles(wells, features=[name])[name] == "feature"


def test_settings_win(roles):
    columns = {"Well": ROW, "CumOil": LOOSE, "Core": np.where(ROW < 50, A, np.nan), "Same": 1}
    named = roles(columns, features=["well", "cumoil ", "Core", "Same"])
    assert list(named) == ["excluded"] * 2 + ["feature"] * 3 + ["excluded", "response"]
    changed = roles(columns, roles={"CumOil": "feature", "Rock": "outcome"}, exclude="Design")
    assert list(changed[["CumOil", "Rock", "Design"]]) == ["feature", "outcome", "excluded"]
    assert roles(columns, split={"column": "rock", "reference": 1})["Rock"] == "excluded"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exclude": ["Rok"]}, "Did you mean 'Rock'"),
        ({"features": ["Oil12"]}, "is the response"),
        ({"group": "Rock", "roles": {"Design": "group"}}, "Only one"),
    ],
)
def test_bad_settings(settings, message, roles):
    with pytest.raises(InputError, match=message):
        roles({}, **settings)


def test_a_measurement_in_mixed_units_is_not_called_an_id(walk):
    sizes = [f"{size} lb" if size % 2 else f"{size / 1000} gal" for size in WHOLE]
    found = walk(pd.DataFrame({"Rock": A, "Sand": sizes, "y": Y}))("column_roles").loc["Sand"]
    assert found["role"] == "excluded"
    assert repr(sizes[0]) in found["reason"]


@pytest.mark.parametrize(
    ("name", "role"),
    [("WellStatus", "outcome"), ("well_status_date", "outcome"), ("Current Status", "outcome"),
     ("Abandonment Date", "outcome"), ("LastProdDate", "outcome"), ("Shut-in date", "outcome"),
     ("STATUS_CD", "outcome"), ("Well State", "feature"), ("P&A Date", "outcome"),
     ("Date of last production", "outcome"), ("State", "feature"), ("End date", "feature"),
     ("FirstProdDate", "feature"), ("Lease status", "feature"), ("Spud date", "feature"),
     ("Parent status", "feature"), ("CurrentOperator", "feature"), ("Plug", "feature")],
)  # fmt: skip
def test_what_is_known_only_after_a_well_has_produced(name, role, roles):
    dates = pd.Timestamp("2020") + pd.to_timedelta(SHUFFLED, "D")
    assert roles({name: dates if "date" in name.lower() else labels("s", ROW % 3)})[name] == role


@pytest.mark.parametrize("unit", [1 / 24, 1, 30.44])
def test_an_end_date_that_gives_the_response_is_an_outcome(unit, roles):
    start = pd.Timestamp("2015") + pd.to_timedelta(9 * SHUFFLED, "D")
    found = roles(
        {"Beginn": start, "Ende": start + pd.to_timedelta(Y * unit, "D")}, "Dauer", Y.round()
    )
    assert list(found[["Beginn", "Ende"]]) == ["feature", "outcome"]


def test_a_difference_that_gives_the_response_is_an_outcome(roles):
    found = roles({"Umsatz": Y + WHOLE / 9, "Kosten": WHOLE / 9}, "Gewinn")
    assert list(found) == ["feature", "feature", "outcome", "outcome", "response"]


def test_ratios_of_the_response_need_no_english_names(roles):
    length, stages = 2500 * LENGTH, 20 + SHUFFLED % 25
    oil = Y * length**0.7
    columns = {"Länge": length, "Stufen": stages, "Öl pro Meter": (oil / length).round(3)}
    found = roles(columns | {"Ausbeute": oil / stages}, "Öl", oil)
    assert set(found.index[found == "outcome"]) == {"Öl pro Meter", "Ausbeute"}


@pytest.mark.parametrize("name", ["Royalty", "Abgabe", "q"])
def test_an_echo_of_the_response_is_an_outcome(name, roles):
    found = roles({name: Y * (11 + SHUFFLED / N * 2) * np.exp(0.05 * OTHER)})
    assert list(found) == ["feature", "feature", "outcome", "response"]


@pytest.mark.parametrize("size", [1, 1e4])
def test_rounding_error_is_no_variation(size, roles):
    b = size * np.abs(OTHER)
    columns = {
        "p": (b + 0.1) - b,
        "q": (b + 0.1) - b - 0.1,
        "tiny": 1e-18 * LENGTH,
        "far": 1e11 + NOISE,
    }
    assert list(roles(columns)[list(columns)]) == ["excluded"] * 2 + ["feature"] * 2


def test_a_column_with_almost_no_values_gives_their_count(walk):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 3)), columns=["a", "b", "y"])
    table.loc[2:, "b"] = np.nan
    assert "measured in only 2 of the rows" in walk(table, "y")("column_roles").at["b", "reason"]


@pytest.mark.parametrize(
    ("name", "places", "role"),
    [
        ("Priority", A.argsort().argsort() + 1, "feature"),
        ("Priority", SHUFFLED + 1, "id"),
        ("Unnamed: 0", A.argsort().argsort(), "id"),
    ],
)
def test_places_that_go_with_the_response_are_no_counter(name, places, role, walk):
    table = pd.DataFrame({name: places, "Rock": B, "y": Y})
    assert walk(table)("column_roles").at[name, "role"] == role


def test_a_sole_driver_beside_another_outcome_is_kept_with_a_doubt(walk):
    response = A + 0.2 * NOISE
    steps = walk(
        pd.DataFrame({"Alpha": A, "Beta": response + 0.4 * OTHER, "Gamma": B, "y": response})
    )
    assert steps("column_roles").at["Alpha", "role"] == "feature"
    assert steps("doubts")["reason"].str.startswith("Alpha may be an outcome").any()


def test_an_echo_is_removed_beside_a_close_input_that_trades_off_with_another(walk):
    response = A + 0.5 * B + 0.2 * NOISE
    table = pd.DataFrame({"Alpha": A, "Beta": B, "Gamma": response + 0.2 * OTHER, "y": response})
    assert walk(table)("column_roles").at["Gamma", "role"] == "outcome"


@pytest.mark.parametrize("name", ["Oil Volume Factor", "Total Gas", "Peak Rate"])
@pytest.mark.parametrize(
    ("values", "role", "doubts"),
    [(OTHER, "feature", 0), (np.log(Y) + 1.4 * OTHER, "feature", 1), (LOOSE, "outcome", 0)],
    ids=["independent", "weak", "close"],
)
def test_an_ambiguous_name_needs_the_values_to_agree(name, values, role, doubts, walk):
    steps = walk(pd.DataFrame({"Rock": A, "Design": B, name: values, "Oil12": Y}), "Oil12")
    assert steps("column_roles").at[name, "role"] == role
    assert len(steps("doubts")) == doubts


def test_a_unit_of_volume_settles_an_ambiguous_name(roles):
    assert roles({"Total Gas (Mcf)": OTHER})["Total Gas (Mcf)"] == "outcome"


@pytest.mark.parametrize("form", ["BORE_{}_VOL", "{} volume", "{} rate"])
@pytest.mark.parametrize("fluid", ["OIL", "GAS", "WAT"])
def test_each_fluid_is_an_outcome_beside_any_other(form, fluid, roles):
    others = {form.format(one): OTHER for one in ("OIL", "GAS", "WAT") if one != fluid}
    found = roles(others | {"Well": labels("W", ROW)}, form.format(fluid))
    assert set(found[list(others)]) == {"outcome"}


@pytest.mark.parametrize(("name", "doubts"), [("Q180", 1), ("Proppant", 0)])
def test_a_near_copy_that_hides_every_other_feature_is_a_doubt(name, doubts, walk):
    table = pd.DataFrame({"Rock": A, "Design": B, name: 0.6 * Y, "y": Y * np.exp(0.1 * OTHER)})
    steps = walk(table)
    assert steps("column_roles").at[name, "role"] == "feature"
    assert steps("doubts")["reason"].str.startswith(f"{name} may be an outcome").sum() == doubts


@pytest.mark.parametrize("rows", [ROW, SHUFFLED], ids=["in order", "shuffled"])
@pytest.mark.parametrize(
    ("sorted_by", "role"), [("y", "id"), ("EUR", "id"), ("Rock", "id"), ("unseen", "feature")]
)
def test_a_counter_has_one_role_in_any_order_of_rows(sorted_by, role, rows, walk):
    table = pd.DataFrame({"Rock": A, "EUR": CLOSE, "unseen": B, "y": Y}).sort_values(sorted_by)
    table = table.drop(columns="unseen").assign(DrillOrder=ROW + 1).iloc[rows]
    steps = walk(table.reset_index(drop=True), roles={"EUR": "outcome"})
    assert steps("column_roles").at["DrillOrder", "role"] == role
    is_doubted = steps("doubts")["reason"].str.startswith("DrillOrder").any()
    assert is_doubted == (role == "feature" and rows is ROW)
