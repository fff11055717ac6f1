"""A query's result, read in a transaction that cannot write."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ranking_ops.errors import InputError
from ranking_ops.sources import limits
from ranking_ops.sources.cells import object_texts
from ranking_ops.sources.header import unique_names
from ranking_ops.sources.remote import CONNECT_SECONDS, TOTAL_SECONDS

if TYPE_CHECKING:
    import sqlalchemy as sa

BATCH_ROWS = 20_000
_QUOTED_OR_COMMENT = r"(?s)'[^']*'|\"[^\"]*\"|--[^\n]*|/\*.*?\*/"
_QUOTED_NAME = r"|`[^`]*`|\[[^\]]*\]"
_DIALECTS = {
    "snowflake": "snowflake-sqlalchemy",
    "databricks": "databricks-sqlalchemy",
    "duckdb": "duckdb-engine",
    "trino": "trino",
}
_MYSQL = ["SET SESSION TRANSACTION READ ONLY"]
_READ_ONLY = {
    "postgresql": ["SET TRANSACTION READ ONLY", f"SET statement_timeout = '{TOTAL_SECONDS}s'"],
    "sqlite": ["PRAGMA query_only = ON"],
    "oracle": ["SET TRANSACTION READ ONLY"],
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
}


def run_query(location: str, query: str) -> bytes:
    """The rows, as Parquet."""
    import sqlalchemy as sa

    dialect, query = re.split("[+:]", location)[0].lower(), query.lstrip("; \t\r\n")
    # In PostgreSQL, square brackets hold an array's code and not a name.
    quoted = _QUOTED_OR_COMMENT + ("" if dialect.startswith("postgres") else _QUOTED_NAME)
    bare = re.sub(quoted, " ", query).strip("; \t\r\n").lower()
    if not re.match(r"[\s(]*(select|with)\b", bare) or re.search(r";|\binto\b", bare):
        raise InputError("`query` must be one SELECT statement that only reads.")
    try:
        table = _read(_engine(location), query)
    except sa.exc.DBAPIError as error:
        said = str(error.orig).strip().partition("\n")[0]
        raise InputError(f"The database said: {said}. Check `source` and `query`.") from None
    except sa.exc.NoSuchModuleError:
        package = _DIALECTS.get(dialect, f"sqlalchemy-{dialect}")
        raise InputError(
            f"SQLAlchemy has no such dialect or driver. Check the start of the URL, or install "
            f"the package for {dialect!r}, which is likely to be {package}."
        ) from None
    except sa.exc.ArgumentError:
        raise InputError("Write a database URL like postgresql://user@host/database.") from None
    for name in table.columns[table.dtypes == "object"]:
        table[name] = object_texts(table[name]).to_pandas()
    return table.to_parquet(index=False)


def _engine(location: str) -> sa.Engine:
    import sqlalchemy as sa

    url = sa.make_url(location)
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    if url.drivername.startswith(("postgresql+psycopg", "mysql", "mariadb")):
        url = url.set(query={"connect_timeout": str(CONNECT_SECONDS), **url.query})
    # SQLite would create the file.
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
        raise FileNotFoundError
    return sa.create_engine(url, poolclass=sa.NullPool)


def _read(engine: sa.Engine, query: str) -> pd.DataFrame:
    # The transaction is never committed.
    with engine.connect() as connection:
        for statement in _READ_ONLY.get(engine.dialect.name, []):
            connection.exec_driver_sql(statement)
        options = {"stream_results": True, "no_parameters": True}
        with connection.exec_driver_sql(query, execution_options=options) as result:
            names, batches, rows = unique_names(list(result.keys()))[0], [], 0
            for batch in result.partitions(BATCH_ROWS):
                rows += len(batch)
                limits.check_shape(rows, len(names))
                batches.append(pd.DataFrame(batch, columns=names))
    if not batches:
        raise InputError("The query returned no rows. Check its conditions.")
    return pd.concat(batches, ignore_index=True)
