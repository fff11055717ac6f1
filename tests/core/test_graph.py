import pickle

import numpy as np
import pandas as pd
import pytest

from ranking_ops import InputError, Settings, graph, rank
from ranking_ops.scores import Metric
from ranking_ops.values import Skipped


@pytest.fixture
def registry(monkeypatch):
    graph.build()
    monkeypatch.setattr(graph, "REGISTRY", dict(graph.REGISTRY))


def test_every_step_is_described_and_follows_its_inputs():
    seen = set(graph.GIVEN)
    for name, step in graph.build().items():
        assert step.description, name
        assert seen.issuperset(step.inputs), name
        seen.add(name)


def test_a_mistyped_input_is_an_error_when_the_graph_is_built(registry):
    @graph.step
    def broken(analysis_tabel): ...

    with pytest.raises(TypeError, match="analysis_tabel"):
        graph.build()


def test_a_skip_passes_on_unless_the_step_admits_it(registry):
    @graph.step
    def strict(raw_table: pd.DataFrame): ...

    @graph.step
    def tolerant(raw_table: pd.DataFrame | Skipped):
        return pd.DataFrame({"reason": [raw_table.reason]})

    steps, settings = graph.build(), Settings(response="y")
    assert steps["strict"].run(lambda _: Skipped("why"), settings) == Skipped("why")
    assert steps["tolerant"].run(lambda _: Skipped("why"), settings)["reason"][0] == "why"


def test_an_exception_in_a_metric_is_not_a_skip(registry, planted):
    @graph.metric(best="highest", sees="one feature")
    def a_failing_metric(analysis_table):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        rank(planted, "y")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exclud": ["a"]}, "Did you mean 'exclude'"),
        ({"metrics": ["pearsen"]}, "Did you mean 'pearson'"),
        ({"weights": {"spearmen": 1}}, "Did you mean 'spearman'"),
        ({"options": {"forest_modle": {}}}, "Did you mean 'forest_model'"),
        ({"options": {"forest_model": {"tres": 5}}}, "Did you mean 'trees'"),
        ({"options": {"forest_model": {"trees": 0}}}, "forest_model.trees"),
        ({"transform": "log"}, "'transform'.*normal_score"),
        ({"keep": ["lime"]}, "Did you mean 'line'"),
    ],
)
def test_bad_settings_name_the_remedy(planted, settings, message):
    with pytest.raises(InputError, match=message):
        rank(planted, "y", **settings)


@pytest.mark.parametrize(
    ("best", "expected"),
    [("magnitude", [1, 2.5, 2.5]), ("highest", [3, 1.5, 1.5]), ("lowest", [1, 2.5, 2.5])],
)
def test_ties_share_a_rank_and_an_undefined_score_has_none(best, expected):
    ranks = Metric(best, "linear").ranks(pd.Series([-3, 0.1 + 0.2, 0.3, np.nan]))
    np.testing.assert_array_equal(ranks, [*expected, np.nan])


def test_every_metric_meets_the_contract(planted_ranking):
    for name in graph.metrics():
        if (table := planted_ranking.get(name)) is not None:
            assert set(table.index) == set(planted_ranking.consensus.index), name
            assert (table["score"].isna() == (table["reason"] != "")).all(), name


def test_a_pickled_ranking_still_computes_what_was_not_read(planted_ranking):
    again = pickle.loads(pickle.dumps(planted_ranking))
    pd.testing.assert_frame_equal(again.consensus, planted_ranking.consensus)
    pd.testing.assert_frame_equal(again["model_check"], planted_ranking["model_check"])
