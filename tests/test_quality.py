"""A short run of the quality benchmarks, on seeds of its own.

The limits are the project's targets. A measure fails when it misses its target by more than
sampling error would, once in a hundred runs.
"""

from itertools import product

import pandas as pd
import pytest
from scipy import stats

from benchmarks import families, fields, scoring

CHANCE = 0.01
FIRST_SEED = 500
# The targets are for fields of several hundred wells.
KINDS = [kind for kind in fields.KINDS if kind != "100 wells"]


def scores(measure, kinds, count):
    """Each table has its own seed, since the kinds of field share their draws."""
    cases = enumerate(product(kinds, range(count)), FIRST_SEED)
    return pd.DataFrame([measure(kind, seed) for seed, (kind, _) in cases])


def margin(values):
    return stats.t.isf(CHANCE, len(values) - 1) * values.sem(skipna=False)


def assert_at_most(values, target):
    assert values.mean() <= target + margin(values), values


def assert_at_least(values, target):
    assert values.mean() >= target - margin(values), values


def assert_rare(happened, target):
    assert happened.sum() <= stats.binom.isf(CHANCE, len(happened), target), happened


@pytest.mark.slow
def test_drivers_and_effects_in_fields():
    rows = scores(scoring.effects_in_field, KINDS, 2)
    assert_rare(rows[scoring.FALSE_DRIVER], 0.05)
    assert_at_least(rows[scoring.FOUND], 0.95)
    assert_at_most(rows[scoring.ERROR], 0.10)
    assert_at_least(rows[scoring.COVER], 0.85)
    assert_at_most(rows[scoring.WIDTH], 0.55)


@pytest.mark.slow
def test_forecasts_in_fields():
    rows = scores(scoring.forecast_in_field, KINDS, 1)
    assert_at_least(rows[scoring.SKILL], 0.50)
    assert_at_least(rows[scoring.WITHIN], 0.75)
    assert_at_most(rows[scoring.WITHIN], 0.85)


@pytest.mark.slow
def test_order_in_messy_tables():
    rows = scores(scoring.order_in_family, families.FAMILIES, 1)
    # A quarter of the best peer's share in docs/benchmarks.md.
    assert_at_most(rows[scoring.MISORDERED], 0.017)
    assert_at_least(rows[scoring.FOUND], 0.95)


@pytest.mark.slow
def test_noise_has_no_drivers():
    kinds = [families.pure_noise, families.pad_effects, families.random_walks]
    assert_rare(scores(scoring.drivers_in_noise, kinds, 5)[scoring.FALSE_DRIVER], 0.05)


def test_misordered_pairs_count_a_tie_as_half():
    ranks = pd.Series({"first": 1, "tied": 3.5, "ahead": 2, "level": 3.5, "last": 5})
    assert scoring.misordered(ranks, ["first", "tied"]) == 1.5 / 6


def test_the_true_effect_follows_the_formula_of_the_field(made_field):
    doubled, halved = (made_field.effect("Length", *ends) for ends in ([6e3, 12e3], [3e3, 6e3]))
    assert doubled / halved == pytest.approx(2**0.85)
