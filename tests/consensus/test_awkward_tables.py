"""Tables at the edge of what can be ranked must finish, and give a whole result."""

import numpy as np
import pandas as pd
import pytest

from ranking_ops import rank

rng = np.random.default_rng(0)
a, b, c = rng.normal(size=(3, 40))
text = rng.choice(list("pqrs"), 40)
first = np.arange(40) == 0

TABLES = {
    "ten rows": ({"a": a[:10], "b": b[:10], "y": a[:10] + c[:10]}, {}),
    "one feature": ({"a": a, "y": a + 0.3 * c}, {}),
    "only text": ({"t": text, "y": (text == "p") + 0.2 * c}, {}),
    "one odd value": ({"a": first * 1.0, "y": c}, {}),
    "one odd response": ({"a": a, "b": b, "y": first * 7.5}, {"task": "regression"}),
    "a rare class": (
        {"a": a, "y": np.where(np.arange(40) < 2, "x", np.where(a > 0, "u", "v"))},
        {},
    ),
    "two groups": ({"a": a, "g": b > 0, "t": text, "y": a + c}, {"group": "g"}),
    "a class in one group": ({"a": a, "g": text, "y": text == "p"}, {"group": "g"}),
    "exact": ({"a": a, "b": b, "c": a + b, "y": a - 2 * b}, {}),
    "huge and tiny": ({"a": a * 1e100, "b": b * 1e-100, "y": (a + b + 0.3 * c) * 1e60}, {}),
    "wide": ({f"x{j}": rng.normal(size=12) for j in range(80)} | {"y": c[:12]}, {}),
    "gaps": ({"a": np.where(b > 0.2, np.nan, a), "t": np.where(c > 0.5, None, text), "y": a}, {}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", TABLES)
def test_finishes_whole(name):
    columns, settings = TABLES[name]
    features = [column for column in columns if column not in ("y", "g")]
    ranking = rank(pd.DataFrame(columns), "y", features=features, **settings)
    consensus = ranking.consensus
    assert sorted(consensus.index) == sorted(features)
    assert list(consensus["rank"]) == list(range(1, len(features) + 1))
    assert consensus["score"].between(0, 1.0001).all()
    assert np.isfinite(ranking.models["skill"]).all()
    assert "<svg" in ranking.to_html()
