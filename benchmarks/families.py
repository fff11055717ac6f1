"""Small, messy tables whose true drivers are known. The first columns of each draw are drivers."""

import numpy as np
import pandas as pd


def like(rng, source, count, rho):
    """Columns that follow `source` with correlation `rho` and add nothing to it."""
    z = (source - source.mean()) / source.std()
    return rho * z[:, None] + (1 - rho**2) ** 0.5 * rng.normal(size=(len(z), count))


def blurred(rng, signal, r2, tails=None):
    noise = rng.standard_t(tails, len(signal)) if tails else rng.normal(size=len(signal))
    return signal + noise * signal.std() * ((1 - r2) / r2) ** 0.5


def saturating(rng, n=120):
    """Diminishing returns that multiply, as completion inputs do."""
    d = rng.gamma(3, size=(n, 4))
    signal = (1 - np.exp(-d[:, 0] / 2.5)) * d[:, 1] ** 0.5 * (1 + d[:, 2]) ** -0.4 * d[:, 3] ** 0.2
    others = [like(rng, d[:, 0], 3, 0.85), like(rng, d[:, 1], 2, 0.8), rng.gamma(2, size=(n, 5))]
    return d, others, signal * np.exp(rng.normal(0, 0.2, n))


def outliers(rng, n=200):
    """Heavy-tailed noise, and typing errors in the features."""
    d = rng.normal(size=(n, 4))
    y = blurred(rng, d[:, 0] + 0.7 * np.abs(d[:, 1]) - 0.45 * d[:, 2] + 0.35 * d[:, 3], 0.85, 2.5)
    others = [like(rng, d[:, 0], 4, 0.8), rng.standard_t(2, size=(n, 6))]
    return d * np.where(rng.random(d.shape) < 0.015, 10, 1), others, y


def latent_rock(rng, n=180):
    """Every column shares three hidden factors."""
    x = rng.normal(size=(n, 3)) @ rng.normal(size=(3, 16)) + 0.8 * rng.normal(size=(n, 16))
    x /= x.std(axis=0)
    signal = x[:, 0] - 0.8 * x[:, 1] + np.tanh(1.5 * x[:, 2]) + 0.4 * x[:, 3] ** 2
    return x[:, :4], [x[:, 4:]], blurred(rng, signal, 0.75)


def bottleneck(rng, n=220):
    """The scarcer of two inputs sets the rate."""
    d = rng.uniform(size=(n, 4))
    signal = np.minimum(d[:, 0], d[:, 1]) * (1 + 0.8 * d[:, 2]) + 0.22 * d[:, 3]
    others = [like(rng, d[:, 0] + d[:, 1], 3, 0.85), rng.uniform(size=(n, 7))]
    return d, others, blurred(rng, signal, 0.7)


def regimes(rng, n=250):
    """One driver's sign depends on the formation, and another matters in only one."""
    zone, d = rng.integers(2, size=n), rng.normal(size=(n, 3))
    signal = np.where(zone, d[:, 0], -0.7 * d[:, 0] + d[:, 1]) + 0.5 * d[:, 2]
    others = [like(rng, d[:, 2], 3, 0.85), rng.integers(4, size=(n, 3)), rng.normal(size=(n, 5))]
    return np.c_[zone, d], others, blurred(rng, signal, 0.65)


def dry_holes(rng, n=250):
    """A third of the wells produce nothing, and the values are coarsely rounded."""
    d = rng.normal(size=(n, 4))
    rate = np.exp(blurred(rng, 0.6 * d[:, 1] + 0.4 * d[:, 2] - 0.3 * d[:, 3], 0.75))
    others = [like(rng, d[:, 0], 3, 0.8), like(rng, d[:, 1], 2, 0.8), rng.poisson(2, (n, 5))]
    return (2 * d).round(), others, rate * (d[:, 0] + 0.3 * rng.normal(size=n) > -0.45)


def gappy(rng, n=220):
    """A tenth of the drivers' values are missing."""
    d = rng.normal(size=(n, 4))
    y = blurred(rng, d[:, 0] + 0.8 * np.cos(1.5 * d[:, 1]) + 0.5 * d[:, 2] - 0.4 * d[:, 3], 0.75)
    others = [like(rng, d[:, 0], 3, 0.7), rng.normal(size=(n, 7))]
    return np.where(rng.random(d.shape) < 0.1, np.nan, d), others, y


def tiny(rng, n=50):
    d = rng.normal(size=(n, 3))
    signal = d[:, 0] - 0.7 * d[:, 1] + 0.45 * d[:, 2] ** 2
    return d, [like(rng, d[:, 0], 2, 0.75), rng.normal(size=(n, 5))], blurred(rng, signal, 0.8)


def ratios(rng, n=200):
    """A ratio of skewed drivers, with proxies that are curved functions of them."""
    d = np.exp(0.6 * rng.normal(size=(n, 4)))
    signal = np.log1p(d[:, 0] / d[:, 1]) + 0.3 * np.sqrt(d[:, 2] * d[:, 3])
    others = [like(rng, d[:, 0] ** 2, 2, 0.9), like(rng, 1 / d[:, 1], 2, 0.9)]
    return d, [*others, rng.lognormal(size=(n, 6))], blurred(rng, signal, 0.75)


def many_weak(rng, n=300):
    """Eight small effects along a chain of correlated columns."""
    x = rng.normal(size=(n, 24))
    for j in range(1, 24):
        x[:, j] = 0.7 * x[:, j - 1] + 0.71 * x[:, j]
    d = x[:, ::3]
    signal = d @ (rng.choice([-1, 1], 8) * np.linspace(1, 0.5, 8))
    return d, [np.delete(x, np.s_[::3], axis=1)], blurred(rng, signal, 0.6)


def sweet_area(rng, n=300):
    """A bull's-eye on the map, a wave, and noise that grows with a driver."""
    d = rng.uniform(-1, 1, size=(n, 4))
    signal = 2 * np.exp(-3 * ((d[:, 0] - 0.2) ** 2 + d[:, 1] ** 2)) + 0.35 * np.sin(5 * d[:, 2])
    y = signal + 0.4 * d[:, 3] + rng.normal(size=n) * 0.35 * (1.2 + d[:, 3])
    return d, [like(rng, d[:, 3], 3, 0.8), like(rng, d[:, 0], 2, 0.9), rng.normal(size=(n, 5))], y


def close_proxies(rng, n=200):
    """Proxies almost as good as the drivers, and rare flags."""
    d = np.c_[rng.normal(size=(n, 2)), rng.random((n, 2)) < 0.12]
    signal = d[:, 0] + 0.7 * np.maximum(d[:, 1], 0) + d[:, 2] - 0.8 * d[:, 3]
    others = [like(rng, d[:, 0], 3, 0.96), like(rng, d[:, 1], 2, 0.9), rng.random((n, 5)) < 0.15]
    return d, others, blurred(rng, signal, 0.8)


FAMILIES = [
    saturating, outliers, latent_rock, bottleneck, regimes, dry_holes, gappy, tiny, ratios,
    many_weak, sweet_area, close_proxies,
]  # fmt: skip
REDRAWN = (latent_rock, many_weak)
"""Each seed draws their correlations or signs anew, so two seeds are not one population."""


def table(family, seed):
    """One draw with its response in `y`, its columns named at random, and its drivers' names."""
    rng = np.random.default_rng(seed)
    drivers, others, y = family(rng)
    x = np.column_stack([drivers, *others]).astype(float)
    names = [f"f{number}" for number in rng.permutation(x.shape[1])]
    return pd.DataFrame(x, columns=names).assign(y=y), names[: drivers.shape[1]]


def pure_noise(rng):
    """Correlated columns and a response that ignores them, often heavy-tailed or binary."""
    n, m = rng.choice([40, 80, 150, 250]), rng.choice([3, 6, 12, 25])
    shapes = [
        lambda z: z,
        lambda z: np.exp(1.5 * z),
        lambda z: z / np.abs(rng.normal(size=z.shape)),
        lambda z: (z > 0.5) * 1.0,
    ]
    x = like(rng, rng.normal(size=n), m, rng.uniform(0, 0.8))
    columns = {f"f{j}": shapes[rng.integers(4)](x[:, j]) for j in range(m)}
    return pd.DataFrame(columns).assign(y=shapes[rng.integers(4)](rng.normal(size=n))), []


def pad_effects(rng):
    """Features and response that each vary by pad, independently of one another."""
    pads, m = rng.choice([10, 20, 40]), rng.choice([4, 8, 14])
    pad = rng.integers(pads, size=rng.choice([120, 240]))
    own_noise = np.r_[rng.choice([0, 0.3, 1], m), rng.choice([0.2, 0.7])]
    values = rng.normal(size=(pads, m + 1))[pad] + own_noise * rng.normal(size=(len(pad), m + 1))
    table = pd.DataFrame(values[:, :m]).add_prefix("f")
    return table.assign(pad=[f"pad {number}" for number in pad], y=values[:, m]), []


def pads_with_drivers(rng):
    """The same, with one driver that varies within pads and one that mostly varies between them."""
    table, _ = pad_effects(rng)
    pad = pd.factorize(table["pad"])[0]
    table["f0"] = rng.normal(size=len(table))
    table["f1"] = rng.normal(size=pad.max() + 1)[pad] + 0.3 * rng.normal(size=len(table))
    return table.assign(y=table["y"] + 0.7 * table["f0"] + table["f1"]), ["f0", "f1"]


def random_walks(rng, n=400):
    """Logs down one hole that wander independently, so that any two seem related."""
    walks = rng.normal(size=(n, 7)).cumsum(axis=0)
    logs = pd.DataFrame(walks[:, 1:]).add_prefix("f")
    return logs.assign(Depth=8000 + 0.5 * np.arange(n), y=walks[:, 0]), []
