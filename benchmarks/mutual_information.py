"""CPU time of `mutual_information_matrix` against scikit-learn and ennemi, with no sampling.

Run `python -m benchmarks.mutual_information`. ennemi is in the `peers` dependency group.
"""

from collections.abc import Callable
from importlib.util import find_spec
from time import process_time

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.feature_selection import mutual_info_regression

from ranking_ops import mutual_information_matrix

Shape = Callable[[NDArray, NDArray], NDArray]

# Each makes columns of a shared factor and their own noise.
SHAPES: dict[str, Shape] = {
    "correlated": lambda factor, noise: factor * np.linspace(0, 2, noise.shape[1]) + noise,
    "skewed": lambda factor, noise: np.exp(factor + 2 * noise),
    "rounded": lambda factor, noise: np.round(2 * (factor + noise)),
    "mostly zero": lambda factor, noise: np.maximum(factor + noise - 1, 0),
    "near copies": lambda factor, noise: factor + 1e-3 * noise,
}
CASES = [
    *(("correlated", rows, 6) for rows in (200, 2_000, 20_000)),
    ("correlated", 200_000, 4),
    *((shape, 20_000, 4) for shape in list(SHAPES)[1:]),
]
LEAST_SECONDS = 0.5


def ours(frame: pd.DataFrame) -> NDArray:
    return mutual_information_matrix(frame).to_numpy()


def scikit_learn(frame: pd.DataFrame) -> NDArray:
    x, matrix = frame.to_numpy(), np.zeros((frame.shape[1], frame.shape[1]))
    for i in range(1, len(matrix)):
        matrix[i, :i] = mutual_info_regression(x[:, :i], x[:, i], random_state=0)
    return matrix


def ennemi(frame: pd.DataFrame) -> NDArray:
    from ennemi import pairwise_mi

    return pairwise_mi(frame.to_numpy(), k=3, max_threads=1)


def timed(
    estimate: Callable[[pd.DataFrame], NDArray], frame: pd.DataFrame
) -> tuple[float, NDArray]:
    """The median CPU seconds of a warm call, and its estimates below the diagonal."""
    estimate(frame.head(200))
    seconds: list[float] = []
    while sum(seconds) < LEAST_SECONDS:
        start = process_time()
        matrix = estimate(frame)
        seconds.append(process_time() - start)
    return float(np.median(seconds)), matrix[np.tril_indices_from(matrix, -1)]


def main() -> None:
    print("| Columns | Table | Ours, ms | × scikit-learn | × ennemi | Largest difference |")
    print("|---|---|---|---|---|---|")
    rng = np.random.default_rng(2026)
    for shape, rows, width in CASES:
        values = SHAPES[shape](rng.normal(size=(rows, 1)), rng.normal(size=(rows, width)))
        frame = pd.DataFrame(values).add_prefix("x")
        seconds, estimates = timed(ours, frame)
        stock_seconds, expected = timed(scikit_learn, frame)
        peer = f"{timed(ennemi, frame)[0] / seconds:.1f}" if find_spec("ennemi") else "absent"
        # Each library breaks ties with its own random numbers.
        is_tied = frame.nunique().min() < rows
        difference = "tied values" if is_tied else f"{np.abs(estimates - expected).max():.0e}"
        print(
            f"| {shape} | {rows:,} × {width} | {1000 * seconds:,.1f} "
            f"| {stock_seconds / seconds:.1f} | {peer} | {difference} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
