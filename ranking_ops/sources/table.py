"""A snapshot as a table of typed columns."""

import io

import pandas as pd

from ranking_ops.graph import step
from ranking_ops.sources.snapshot import Snapshot


@step
def raw_table(source: Snapshot) -> pd.DataFrame:
    """The source as it was saved, with each column read as numbers, dates or text."""
    if isinstance(source.content, pd.DataFrame):
        table = source.content
    elif source.content.startswith(b"PAR1"):
        table = pd.read_parquet(io.BytesIO(source.content))
    else:
        table = pd.read_csv(io.BytesIO(source.content), sep="\t" if ".tsv" in source.name else ",")
    return table.reset_index(drop=True).rename(columns=str)
