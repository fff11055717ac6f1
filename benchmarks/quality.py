"""Drivers, effects, forecasts and order, on made tables whose truth is known."""

from itertools import product

import numpy as np

from benchmarks import families as made_families
from benchmarks import fields as made_fields
from benchmarks import scoring
from benchmarks.running import command_line, each, run, seeds, show

FIELD_SEEDS, FAMILY_SEEDS = 12, 8
SEEDS_BESIDE_PEERS = 4
"""The peers are slow in fields, so they get only the first few of each kind."""
NOISE = {
    "Pure noise": (made_families.pure_noise, 100),
    "Pad effects only": (made_families.pad_effects, 100),
    "Pad effects and two drivers": (made_families.pads_with_drivers, 40),
    "Random walks down a hole": (made_families.random_walks, 40),
}
WEEK_SEEDS, OPERATOR_SEEDS, PUMP_SEEDS = 4, 20, 40
REFRESHES = {"The same population": (False, 40), "A new driver in the added wells": (True, 10)}


def fields(options):
    cases = list(product(made_fields.KINDS, seeds(FIELD_SEEDS)))
    kind, seed = np.transpose(cases)
    rows = each(scoring.effects_in_field, cases).join(each(scoring.forecast_in_field, cases))
    by_kind = {name.capitalize(): one.mean() for name, one in rows.groupby(kind, sort=False)}
    show("Field", {f"**All {len(rows)}**": rows.mean(), **by_kind})
    first = rows[np.isin(seed.astype(int), seeds(SEEDS_BESIDE_PEERS))]
    show(f"{len(first)} fields", {"**ranking-ops**": first.mean()})


def operators(options):
    rows = each(scoring.operators_in_field, product(seeds(OPERATOR_SEEDS)))
    show("Operators", {f"{len(rows)} fields": rows.mean()})


def families(options):
    rows = each(scoring.order_in_family, product(made_families.FAMILIES, seeds(FAMILY_SEEDS)))
    ranks = rows.pop("ranks").to_numpy().reshape(-1, FAMILY_SEEDS)
    show(f"{len(rows)} messy tables", {"**ranking-ops**": rows.mean()})
    covered, widths = [], []
    for family, draws in zip(made_families.FAMILIES, ranks, strict=True):
        if family not in made_families.REDRAWN:
            rank, low, high = np.stack(draws).transpose(2, 0, 1)
            others = [np.median(np.delete(rank, at, axis=0), axis=0) for at in range(len(rank))]
            covered += list(np.ravel((low <= others) & (others <= high)))
            widths += list(np.ravel(high - low))
    measures = {scoring.COVER: np.mean(covered), scoring.WIDTH: np.nanmean(widths)}
    show("Rank intervals", {"True drivers": measures})


def noise(options):
    rows = {
        f"{name} ({count})": each(scoring.drivers_in_noise, product([make], seeds(count))).mean()
        for name, (make, count) in NOISE.items()
    }
    show("Tables", rows)


def pumps(options):
    rows = each(scoring.run_life, product(seeds(PUMP_SEEDS)))
    show("Run life", {f"{len(rows)} tables of 600 pumps": rows.mean()})


def weeks(options):
    made = (made_fields.field(*case) for case in product(made_fields.KINDS, seeds(WEEK_SEEDS)))
    rows = each(scoring.next_week, [(one.table.sort_values("Completed"), "Oil") for one in made])
    show("2% more wells", {f"{len(rows)} made fields": rows.mean()})


def refreshes(options):
    rows = {
        f"{name} ({count})": each(scoring.refresh, product(seeds(count), [is_new])).mean()
        for name, (is_new, count) in REFRESHES.items()
    }
    show("A fifth more wells", rows)


if __name__ == "__main__":
    sections = [fields, operators, families, noise, pumps, weeks, refreshes]
    run(sections, command_line(__doc__, sections).parse_args())
