"""Seeded synthetic tables whose true drivers are known."""

import numpy as np
import pandas as pd

WELL_DRIVERS = ("LateralLength", "Porosity", "ProppantPerFoot", "Brittleness", "WellSpacing")
LOAN_DRIVERS = ("LatePayments", "Utilization", "Income", "Housing")


def wells(rows: int = 400, seed: int = 0) -> pd.DataFrame:
    """Horizontal shale wells and their first year's oil, `Oil12`, in barrels.

    Oil rises with lateral length, porosity, proppant (with diminishing returns) and spacing (up
    to 900 ft), and peaks at a brittleness of 50. Permeability, impedance and TOC only follow
    porosity, stages follow length, and fluid follows proppant. The rest is noise.
    """
    rng = np.random.default_rng(seed)

    def noise(scale: float = 1.0) -> np.ndarray:
        return rng.normal(0, scale, rows)

    rock = noise()
    porosity = np.clip(8 + 1.5 * rock, 2, None)
    brittleness = np.clip(50 + noise(12), 10, 90)
    length = rng.choice([5000, 7500, 10000], rows, p=[0.3, 0.3, 0.4]) + noise(500)
    proppant = 1600 * np.exp(noise(0.3))
    spacing = rng.uniform(400, 1300, rows)
    oil = (
        150_000
        * (length / 7500) ** 0.8
        * (porosity / 8) ** 1.1
        * (proppant / 1600) ** 0.45
        * (0.55 + 0.45 * np.exp(-(((brittleness - 50) / 16) ** 2)))
        * np.minimum(spacing / 900, 1) ** 0.4
        * np.exp(noise(0.13))
    )
    return pd.DataFrame(
        {
            "Well": [f"W-{number:04d}" for number in range(1, rows + 1)],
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
