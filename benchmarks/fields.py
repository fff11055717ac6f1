"""Made fields whose rock is not in the table, and whose true effects are known.

Wells stand on pads and operators keep to their acreage. Designs grow with the years, and better
rock gets more sand. Each kind of field differs from `smooth` in one way.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

KINDS = ("smooth", "faults", "channels", "projected", "no coordinates", "heavy tails", "100 wells")
LEVERS = ("Length", "Sand", "Spacing")
DRIVERS = {*LEVERS, "Pay"}
INERT = {"Elevation", "Pressure", "Stages", "Fluid", "Rate", "Completed", "Operator", "Block"}
WIDTH_KM = 50


@dataclass
class Field:
    table: pd.DataFrame
    inert: set[str]
    pad: np.ndarray
    km: np.ndarray | None
    """With `pad`, what the peers are told, and we have to find."""
    mean_oil: Callable[[pd.DataFrame], np.ndarray]
    """What these wells would make on average, with the columns as given."""

    @property
    def is_earlier(self):
        """The four fifths of the wells that a forecast learns from."""
        return (self.table["Completed"].rank() <= 0.8 * len(self.table)).to_numpy()

    def effect(self, column, low, high):
        before, after = (
            self.mean_oil(self.table.assign(**{column: v})).mean() for v in (low, high)
        )
        return after - before


def hills(rng, km, width):
    """A standardized sum of bumps about `width` km wide."""
    count = int(4 * (WIDTH_KM / width + 2) ** 2)
    tops = rng.uniform(-width, WIDTH_KM + width, (count, 2))
    heights = np.exp(-np.sum((km[:, None] - tops) ** 2, axis=2) / width**2) @ rng.normal(size=count)
    return (heights - heights.mean()) / heights.std()


def rock_of(kind, rng, km):
    rock = 0.85 * hills(rng, km, 14) + 0.5 * hills(rng, km, 4)
    if kind == "faults":
        strikes, through = rng.normal(size=(5, 2)), rng.uniform(10, WIDTH_KM - 10, (5, 2))
        rock = 0.6 * rock + (km @ strikes.T > np.sum(strikes * through, axis=1)) @ rng.normal(
            size=5
        )
    if kind == "channels":
        for start, phase in zip(rng.uniform(0, WIDTH_KM, 4), rng.uniform(0, 6, 4), strict=True):
            course = start + 5 * np.sin(km[:, 0] / 5 + phase)
            rock = 0.85 * rock + 2 * (np.abs(km[:, 1] - course) < 1.5)
    return (rock - rock.mean()) / rock.std()


def field(kind, seed, operator_effects=None, wells=700):
    """With `operator_effects`, the operator on the worst rock gets the first of them, and so on."""
    rng, wells = np.random.default_rng(seed), 100 if kind == "100 wells" else wells
    pad = np.sort(rng.integers(wells // 3, size=wells))

    def by_pad(spread):
        return rng.normal(0, spread, wells // 3)[pad]

    def by_well(spread):
        return rng.normal(0, spread, wells)

    km = rng.uniform(0, WIDTH_KM, (wells // 3, 2))[pad] + rng.normal(0, 0.015, (wells, 2))
    offices = rng.uniform(0, WIDTH_KM, (6, 2))
    away = np.linalg.norm(km[:, None] - offices, axis=2) + rng.normal(0, 6, (wells // 3, 6))[pad]
    operator, rock = away.argmin(axis=1), rock_of(kind, rng, km)

    def by_operator(spread):
        return rng.normal(0, spread, 6)[operator]

    vintage = pad / pad.max() - 0.5
    length = 9000 * np.exp(0.25 * vintage + by_pad(0.16) + by_well(0.1))
    sand = 1800 * np.exp(
        0.5 * vintage + 0.1 * rock + by_operator(0.1) + by_pad(0.18) + by_well(0.15)
    )
    table = pd.DataFrame(
        {
            "Well": [f"Well {number}" for number in range(wells)],
            "Latitude": 32 + km[:, 1] / 111.2,
            "Longitude": -102 + km[:, 0] / 94.3,
            "Block": [f"Block {x // 12.5:.0f}-{y // 12.5:.0f}" for x, y in km.clip(0, 49.9)],
            "Operator": [f"Company {number + 1}" for number in operator],
            "Completed": pd.Timestamp("2021")
            + pd.to_timedelta((2500 * vintage + by_well(9)).round(), "D"),
            "Elevation": 2800 + 90 * hills(rng, km, 7),
            "Pressure": 5200 + 400 * hills(rng, km, 20) + by_well(30),
            "Pay": 120 + 15 * hills(rng, km, 10) + by_pad(10) + by_well(12),
            "Length": length,
            "Stages": (length / 200 * np.exp(by_operator(0.1) + by_well(0.12))).round(),
            "Sand": sand,
            "Fluid": sand / 40 * np.exp(by_operator(0.15) + by_well(0.18)),
            "Spacing": 800 * np.exp(-0.07 * rock + by_pad(0.25) + by_well(0.15)),
            "Rate": 85 + 15 * vintage + by_operator(6) + by_pad(4) + by_well(3),
        }
    )
    hidden = 0.3 * rock + by_pad(0.08)
    if operator_effects is not None:
        worst_first = pd.Series(rock).groupby(operator).mean().reindex(range(6)).fillna(9).argsort()
        table["Operator"] = [f"Company {n + 1}" for n in worst_first.argsort().to_numpy()[operator]]
        hidden += np.take(operator_effects, worst_first.argsort().to_numpy()[operator])
    noise = 0.14 * rng.standard_t(3, wells).clip(-12, 12) if kind == "heavy tails" else by_well(0.2)

    def mean_oil(rows):
        design = rows["Length"] ** 0.85 * np.log(rows["Sand"] / 150) * rows["Spacing"] ** 0.25
        return (design * np.exp(rows["Pay"] / 220 + hidden)).to_numpy() * np.exp(noise).mean() * 3

    table["Oil"] = mean_oil(table) * np.exp(noise) / np.exp(noise).mean()
    inert = INERT - ({"Operator"} if operator_effects is not None else set())
    if kind == "projected":
        feet = 3281 * km + [1_900_000, 700_000]
        table = table.drop(columns=["Latitude", "Longitude"]).assign(
            Easting=feet[:, 0], Northing=feet[:, 1]
        )
    if kind == "no coordinates":
        table = table.drop(columns=["Latitude", "Longitude"]).assign(Pad=[f"Pad {n}" for n in pad])
        # The block is then all that is known of where a well is.
        inert = inert - {"Block"}
    return Field(table, inert, pad, None if kind == "no coordinates" else km, mean_oil)
