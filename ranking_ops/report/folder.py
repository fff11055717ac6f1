"""A run as a folder: the report, its key pictures, a CSV file for each table, and one workbook."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from ranking_ops.errors import InputError
from ranking_ops.report.spreadsheets import to_csv, to_workbook
from ranking_ops.results import Results

REPORT, WORKBOOK = "report.html", "tables.xlsx"
SIGNATURE = b"Made by ranking-ops."
FIGURES = ("ranking", "effects", "metrics", "check", "history")
# By file or sheet name, the step that it holds.
TABLES = {
    "consensus": "consensus_rank", "verdict": "study_verdict", "change": "change",
    "effects": "effects", "scores": "metric_scores", "ranks": "metric_ranks",
    "weights": "metric_weights", "models": "model_skill", "subset_curve": "subset_curve",
    "columns": "column_roles", "findings": "findings", "completeness": "completeness",
    "summary_statistics": "summary_statistics", "partial_dependence": "partial_dependence",
    "interactions": "interaction_strengths", "joint_dependence": "joint_dependence",
    "shap_values": "shap_values", "model_check": "model_check",
    "structure": "structure", "forecast": "forecast", "forecast_check": "forecast_check",
    "lever_changes": "lever_changes", "benchmark": "operator_benchmark",
    "predictions": "held_out_predictions", "screening": "screening", "buckets": "bucket_table",
    "survival_curves": "survival_curves",
}  # fmt: skip
FILES = [
    REPORT,
    WORKBOOK,
    *(f"{name}.csv" for name in (*TABLES, "notes")),
    *(f"figures/{name}.png" for name in FIGURES),
]


def save(results: Results, folder: Path) -> None:
    files, report = [folder / name for name in FILES], folder / REPORT
    entries = [results.settings, *results.settings.other_sources.values()]
    if {Path(entry.source or "").resolve() for entry in entries} & {f.resolve() for f in files}:
        raise InputError(f"Saving to {str(folder)!r} would overwrite the table. Choose another.")
    is_ours = report.is_file() and SIGNATURE in report.read_bytes()
    if not is_ours and (taken := [file.name for file in files if file.exists()]):
        raise InputError(
            f"Saving to {str(folder)!r} would overwrite {taken[0]!r}, which no ranking wrote. "
            "Choose another folder."
        )
    contents = _contents(results)
    with writing_to(folder):
        if is_ours and (folder / WORKBOOK).exists():
            # An earlier run's effects must not stand beside a run that has none.
            for name in set(FILES) - contents.keys():
                (folder / name).unlink(missing_ok=True)
        for name, content in contents.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)


def _contents(results: Results) -> dict[str, bytes]:
    """Each file by name. The pictures are drawn on another core while the rest is made."""
    from ranking_ops.report import page, vega

    with ThreadPoolExecutor() as pool:
        pictures = pool.submit(vega.to_pngs, page.key_charts(results))
        if results.settings.threads == 1:
            wait([pictures])
        tables = _tables(results)
        return {
            REPORT: page.render(results).encode(),
            # Without a byte order mark, Excel reads UTF-8 as the local code page.
            **{f"{name}.csv": to_csv(table).encode("utf-8-sig") for name, table in tables.items()},
            WORKBOOK: to_workbook(tables),
            **{f"figures/{name}.png": picture for name, picture in pictures.result().items()},
        }


def _tables(results: Results) -> dict[str, pd.DataFrame]:
    tables = {name: t for name, step in TABLES.items() if (t := results.get(step)) is not None}
    notes = [(name, note) for name in tables for note in results.notes_of([TABLES[name]])]
    return tables | {"notes": pd.DataFrame(notes, columns=["table", "note"])}


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Create the folder, and turn a failure to write into an `InputError`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {str(error.filename or folder)!r}: {error.strerror}. Close it if it is "
            "open, or choose another place."
        ) from None
