"""Where the numbers came from."""

import json
from typing import Any

import pandas as pd

from ranking_ops import graph
from ranking_ops.report.panels import Omitted, Panel, Table, panel
from ranking_ops.report.study import Study, plain
from ranking_ops.settings.operations import OperationSettings

NOTED_STAGES = ("sources", "prepare", "models", "consensus")


def _pairs(entries: dict[str, Any], header: list[str]) -> Table:
    rows = [
        (
            key,
            value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str),
        )
        for key, value in entries.items()
        if value is not None
    ]
    return Table.of(pd.DataFrame(rows, columns=header))


@panel("Notes")
def notes(study: Study) -> Panel | Omitted:
    steps = [name for name, step in graph.build().items() if step.stage in NOTED_STAGES]
    # The notes on gaps belong to their pictures.
    steps = [name for name in steps if not name.startswith("gap_")]
    if not (said := study.results.notes_of(steps)):
        return Omitted("nothing was dropped, filled, sampled or assumed")
    reading = "What was dropped, filled, sampled or assumed on the way to the ranking."
    return Panel(reading, [Table.of(pd.DataFrame({"Note": said}))])


@panel("This run")
def run(study: Study) -> Panel:
    given = study.results.provenance
    entries = {plain(key): given[key] for key in given if key not in ("versions", "history")}
    entries["versions"] = ", ".join(f"{k} {v}" for k, v in given.get("versions", {}).items())
    reading = "The same data hash, settings and versions give the same numbers."
    return Panel(reading, [_pairs(entries, ["Item", "Value"])], half=True)


@panel("Settings")
def settings(study: Study) -> Panel:
    given = study.results.settings
    # A location, a query or a webhook can hold a secret. The run's own `source` never does.
    hidden = {"source", "query", *OperationSettings.model_fields}
    entries = given.model_dump(mode="json", exclude_defaults=True, exclude=hidden)
    entries |= {
        "seed": given.seed,
        "model": None if given.model is None else type(given.model).__name__,
    }
    return Panel(
        "Apart from where the table is and how runs are operated, the rest have their defaults.",
        [_pairs(entries, ["Setting", "Value"])],
        half=True,
    )


PANELS = [notes, run, settings]
