import re
from pathlib import Path

from ranking_ops import graph

MANUAL = Path(__file__).parents[2] / "docs/metrics.md"


def test_the_table_of_metrics_matches_the_registry():
    steps, text = graph.build(), MANUAL.read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| ([\w ]+) \| (\w+) \| (yes|no) \| .+ \|$", text, re.MULTILINE)
    declared = [
        (n, m.sees, m.best, "no" if m.abstains else "yes") for n, m in graph.metrics().items()
    ]
    assert sorted(rows) == declared
    assert set(re.findall(r"`(\w+_matrix)`", text)) <= {*steps, "mutual_information_matrix"}
