"""Seeded synthetic tables whose true drivers are known."""

import numpy as np
import pandas as pd

WELL_DRIVERS = ("LateralLength", "Porosity", "ProppantPerFoot", "Brittleness", "WellSpacing")
OPERATORS = [f"Operator {letter}" for letter in "ABCDE"]
FIELD_KM = 40
PUMP_DRIVERS = ("StrokesPerMinute", "Sand", "Rod")
MONTHS_OF_THE_YOUNGEST = 6
MONTHS_LATER = 6


def wells(rows: int = 400, seed: int = 0) -> pd.DataFrame:
    """Horizontal shale wells, oldest first, and their first year's oil, `Oil12`, in barrels.

    Oil rises with lateral length, porosity, proppant (with diminishing returns) and spacing (up
    to 900 ft), and peaks at a brittleness of 50. Permeability, impedance and TOC only follow
    porosity, stages follow length, and fluid follows proppant.

    Wells stand on pads, in rock that no column records: only their location tells of it. Better
    rock and later years get more proppant, and operators keep to their acreage. Elevation is a map
    with no effect, and the rest is noise.
    """
    rng = np.random.default_rng(seed)
    pad = np.repeat(np.arange(rows), rng.integers(1, 6, rows))[:rows]
    pads = pad[-1] + 1

    def noise(scale: float = 1.0, by_pad: float = 0.0) -> np.ndarray:
        return rng.normal(0, scale, rows) + rng.normal(0, by_pad, pads)[pad]

    km = rng.uniform(0, FIELD_KM, (pads, 2))[pad] + rng.normal(0, 0.015, (rows, 2))
    unrecorded, elevation = _random_map(rng, km, 9), _random_map(rng, km, 5)
    acreage = (km[:, 0] / FIELD_KM * len(OPERATORS) + noise(0, by_pad=0.7)).astype(int)
    days = np.sort(rng.uniform(0, 2400, pads))[pad] + np.arange(rows) % 5 * 4
    rock = noise(0.9, by_pad=0.45)
    porosity = np.clip(8 + 1.5 * rock, 2, None)
    brittleness = np.clip(50 + noise(12), 10, 90)
    length = rng.choice([5000, 7500, 10000], rows, p=[0.3, 0.3, 0.4]) + noise(500)
    proppant = 1600 * np.exp(0.08 * unrecorded + 0.3 * (days / 2400 - 0.5) + noise(0.24, 0.12))
    spacing = rng.uniform(400, 1300, rows)
    oil = (
        150_000
        * (length / 7500) ** 0.8
        * (porosity / 8) ** 1.1
        * (proppant / 1600) ** 0.45
        * (0.55 + 0.45 * np.exp(-(((brittleness - 50) / 16) ** 2)))
        * np.minimum(spacing / 900, 1) ** 0.4
        * np.exp(0.2 * unrecorded + noise(0.12, by_pad=0.05))
    )
    return pd.DataFrame(
        {
            "Well": [f"W-{number:04d}" for number in range(1, rows + 1)],
            "Pad": [f"Pad {number + 1:03d}" for number in pad],
            "Operator": np.take(OPERATORS, acreage, mode="clip"),
            "SpudDate": pd.Timestamp("2018-01-01") + pd.to_timedelta(days.round(), "D"),
            "Latitude": (31.7 + km[:, 1] / 111.2).round(5),
            "Longitude": (-103.6 + km[:, 0] / 94.6).round(5),
            "Elevation": (2900 + 80 * elevation).round(),
            "Landing": rng.choice(["Upper", "Middle", "Lower"], rows),
            "Porosity": porosity.round(2),
            "Permeability": (250 * np.exp(0.6 * rock + noise(0.35))).round(),
            "Impedance": (9 - 0.6 * rock + noise(0.5)).round(2),
            "TOC": np.clip(4 + 0.8 * rock + noise(0.8), 0.2, None).round(2),
            "Brittleness": brittleness.round(1),
            "GammaRay": np.where(rng.random(rows) < 0.03, np.nan, (110 + noise(20)).round()),
            "LateralLength": length.round(),
            "Stages": (length / (200 + noise(25))).round(),
            "ProppantPerFoot": proppant.round(),
            "FluidPerFoot": (proppant / 40 * np.exp(noise(0.2))).round(1),
            "WellSpacing": spacing.round(),
            "Azimuth": rng.uniform(0, 180, rows).round(),
            "Oil12": oil.round(),
        }
    )


def _random_map(rng: np.random.Generator, km: np.ndarray, reach: float) -> np.ndarray:
    """A sum of random waves, with a variance of about 1, that stays alike over `reach` km."""
    angles = km @ rng.normal(0, 1 / reach, (2, 50)) + rng.uniform(0, 2 * np.pi, 50)
    return np.cos(angles).sum(axis=1) / 5


def loans(rows: int = 3000, seed: int = 0) -> pd.DataFrame:
    """Loans and whether they `Defaulted`, with a `Sample` column of train and test rows.

    Late payments, utilization, a low income and renting raise the risk. The credit limit only
    follows income, and the number of inquiries drifts between the samples.
    """
    rng = np.random.default_rng(seed)
    is_test = np.arange(rows) >= 0.7 * rows
    wealth = rng.normal(size=rows)
    late = rng.poisson(0.6, rows)
    utilization = rng.beta(2, 3, rows)
    housing = rng.choice(["Owns", "Mortgage", "Rents"], rows)
    log_odds = -3.4 + 0.8 * late + 3 * utilization - 0.7 * wealth + 0.8 * (housing == "Rents")
    return pd.DataFrame(
        {
            "LoanId": [f"L-{number:05d}" for number in range(1, rows + 1)],
            "Income": (50_000 * np.exp(0.5 * wealth)).round(-2),
            "CreditLimit": (9000 * np.exp(0.5 * wealth + rng.normal(0, 0.25, rows))).round(-2),
            "Utilization": utilization.round(3),
            "LatePayments": late,
            "Housing": housing,
            "Inquiries": rng.poisson((1 + late) * np.where(is_test, 2.5, 1)),
            "Age": rng.integers(21, 75, rows),
            "Sample": np.where(is_test, "test", "train"),
            "Defaulted": np.where(rng.logistic(size=rows) < log_odds, "yes", "no"),
        }
    )


def field(rows: int = 400, seed: int = 0) -> dict[str, pd.DataFrame]:
    """The same wells as a company holds them: `headers`, `completions` and `monthly` volumes.

    Each table spells the API number its own way, and completions have a row for each stage. Some
    months are shut in, and the youngest wells have not yet produced for a year. `monthly_later` is
    the same file half a year on, for trying a refresh.
    """
    table, rng = wells(rows, seed), np.random.default_rng([seed, 1])
    api = pd.Series([f"05-123-{40001 + number}" for number in range(rows)])
    pumped = ["Stages", "ProppantPerFoot", "FluidPerFoot"]
    headers = table.drop(columns=[*pumped, "Oil12"])
    headers.insert(0, "API", api)

    well = table.index.repeat(table["Stages"].astype(int))
    feet = (table["LateralLength"] / table["Stages"])[well]
    completions = {
        "API No": (api.str.replace("-", "") + "0000")[well],
        "Stage": feet.groupby(level=0).cumcount() + 1,
        "Proppant": (
            table["ProppantPerFoot"][well] * feet * rng.normal(1, 0.05, len(well))
        ).round(),
        "Fluid": (table["FluidPerFoot"][well] * feet * rng.normal(1, 0.05, len(well))).round(),
    }

    first = table["SpudDate"].to_numpy("datetime64[M]") + rng.integers(3, 9, rows).astype("m8[M]")
    ages = (first.max() - first).astype(int) + MONTHS_OF_THE_YOUNGEST + MONTHS_LATER
    well = table.index.repeat(ages)
    month = pd.Series(well).groupby(well).cumcount().to_numpy()
    is_open = (month == 0) | (rng.random(len(well)) > 0.03)
    produced = pd.Series(is_open).groupby(well).cumsum().to_numpy()
    decline = 1 / (1 + 0.2 * np.arange(produced.max()))
    oil = is_open * table["Oil12"].to_numpy()[well] * decline[produced - 1] / decline[:12].sum()
    monthly = {
        "API": api.str.replace("-", "").astype(int)[well].to_numpy(),
        "Month": first[well] + month.astype("m8[M]"),
        "Oil": oil.round(),
        "Gas": (oil * rng.lognormal(0.7, 0.2, rows)[well]).round(),
    }
    later = pd.DataFrame(monthly).sort_values(["Month", "API"], ignore_index=True)
    today = later["Month"].max() - pd.DateOffset(months=MONTHS_LATER)
    return {
        "headers": headers,
        "completions": pd.DataFrame(completions).reset_index(drop=True),
        "monthly": later[later["Month"] <= today],
        "monthly_later": later,
    }


def pumps(rows: int = 600, seed: int = 0) -> pd.DataFrame:
    """Rod pumps, the `RunDays` that each has run, and whether it has `Failed` or still runs.

    Fast strokes and sand shorten a pump's life, and a coated rod lengthens it. The hazard has no
    trend, but a pump that was installed late cannot have run for long. The rest is noise.
    """
    rng = np.random.default_rng(seed)
    strokes, sand = rng.normal(7, 1.5, rows).round(1), rng.lognormal(4, 0.6, rows).round()
    rod = rng.choice(["Plain", "Coated"], rows)
    usual = 700 * np.exp(-0.25 * (strokes - 7) + 0.5 * (rod == "Coated")) * (sand / 55) ** -0.5
    life, in_place = np.ceil(usual * rng.weibull(1.3, rows)), rng.integers(10, 2000, rows)
    return pd.DataFrame(
        {
            "PumpId": [f"P-{number:04d}" for number in range(1, rows + 1)],
            "InstallDate": pd.Timestamp("2025-06-30") - pd.to_timedelta(in_place, unit="D"),
            "StrokesPerMinute": strokes,
            "Sand": sand,
            "Rod": rod,
            "Depth": rng.normal(6500, 900, rows).round(),
            "Vendor": rng.choice(["A", "B", "C"], rows),
            "Failed": life <= in_place,
            "RunDays": np.minimum(life, in_place),
        }
    )
