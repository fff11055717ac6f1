"""One run's tables as a page, as pictures and as spreadsheets.

Only tables are read, never fitted objects, so that a stored run can be reported too. Modules load
on first use, so that the command line can write a CSV without them.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from ranking_ops.results import Results


def to_html(results: Results) -> str:
    """The whole report, as one page that needs no network."""
    from ranking_ops.report.page import render

    return render(results)


def with_side_by_side(page: str, table: pd.DataFrame) -> str:
    """A study's page with its levers' effects in each repeat, which are known only after it."""
    from ranking_ops.report import page as pages

    return pages.with_side_by_side(page, table)


def key_figures(results: Results) -> dict[str, bytes]:
    """PNG bytes for those that apply of `ranking`, `effects`, `metrics`, `check` and `history`."""
    from ranking_ops.report.page import key_charts
    from ranking_ops.report.vega import to_pngs

    return to_pngs(key_charts(results))
