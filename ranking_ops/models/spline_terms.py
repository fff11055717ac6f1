"""The terms of the spline model: products of up to three simple shapes, each of one feature.

A term is an array with a row for each factor: feature, shape, knot and signed width.
"""

import numpy as np
from numba import njit
from numpy.random import Generator
from numpy.typing import NDArray

from ranking_ops.compiled import compiled

FACTORS = 3
FEATURE, SHAPE, KNOT, WIDTH = range(4)
ABSENT, LINE, HINGE, RAMP, BUMP = range(5)
KNOT_SPREAD = 0.9

kernel = compiled(nogil=True, fastmath=True, error_model="numpy")
# Called only from kernels, whose cache holds them. Without wrappers they compile much sooner.
inner = njit(fastmath=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


@inner
def normal(rng: Generator) -> float:
    """Box and Muller's method, which compiles seconds sooner than the generator's own."""
    return np.sqrt(-2 * np.log(1 - rng.random())) * np.cos(2 * np.pi * rng.random())


@inner
def evaluate(term: NDArray, columns: NDArray, out: NDArray) -> None:
    """Write the term's value for each row. `columns` has a row for each feature."""
    for i in range(len(out)):
        out[i] = 1.0
    for factor in range(FACTORS):
        x, shape = columns[int(term[factor, FEATURE])], term[factor, SHAPE]
        knot, rate = term[factor, KNOT], 1 / term[factor, WIDTH]
        if shape == LINE:
            for i in range(len(out)):
                out[i] *= x[i]
        elif shape == HINGE:
            side = 1.0 if rate > 0 else -1.0
            for i in range(len(out)):
                out[i] *= max(side * (x[i] - knot), 0.0)
        elif shape == RAMP:
            for i in range(len(out)):
                u = min(max((x[i] - knot) * rate, -1.0), 1.0)
                out[i] *= 1 + u * (1.5 - 0.5 * u * u)
        elif shape == BUMP:
            for i in range(len(out)):
                u = max(1 - ((x[i] - knot) * rate) ** 2, 0.0)
                out[i] *= 2 * u * u * u


@inner
def draw_shape(factor: NDArray, position: int, rng: Generator) -> None:
    """Draw a factor's shape from the prior. Only the first factor is never absent."""
    present = 1.0 if position == 0 else 0.35 if position == 1 else 0.08
    u = rng.random()
    shape = LINE if u < 0.4 else HINGE if u < 0.55 else RAMP if u < 0.8 else BUMP
    factor[SHAPE] = shape if rng.random() < present else ABSENT
    factor[KNOT] = KNOT_SPREAD * normal(rng)
    centre, spread = log_width_prior(shape)
    side = 1.0 if rng.random() < 0.5 else -1.0
    factor[WIDTH] = side * np.exp(centre + spread * normal(rng))


@inner
def log_width_prior(shape: float) -> tuple[float, float]:
    """A ramp may be as sharp as a cut-off. A bump that narrow would fit single rows."""
    return (-0.7, 1.6) if shape == RAMP else (1.0, 0.5)


@inner
def nudge(factor: NDArray, rng: Generator) -> float:
    """Move the knot and the width a little, and return the log ratio of their priors."""
    centre, spread = log_width_prior(factor[SHAPE])
    size = 0.5 * rng.random() ** 2
    knot, width = factor[KNOT], np.log(abs(factor[WIDTH]))
    move, stretch = size * normal(rng), 2 * size * spread * normal(rng)
    factor[KNOT] += move
    factor[WIDTH] *= np.exp(stretch)
    by_knot = (knot**2 - (knot + move) ** 2) / KNOT_SPREAD**2
    return 0.5 * (by_knot + ((width - centre) ** 2 - (width + stretch - centre) ** 2) / spread**2)


@kernel
def evaluate_all(terms: NDArray, columns: NDArray, out: NDArray) -> None:
    """Write each term's values to its row of `out`."""
    for t in range(len(terms)):
        evaluate(terms[t], columns, out[t])
