"""What the benchmarks share: their command line, a process for each core, and Markdown tables."""

import sys
from argparse import ArgumentParser
from time import perf_counter

import pandas as pd
from joblib import Parallel, delayed

FIRST_SEED = 20_000
"""The published figures start here. Tune on other seeds, or they no longer mean anything."""


def seeds(count):
    return range(FIRST_SEED, FIRST_SEED + count)


def each(measure, cases):
    """A row of measures for each case, which is a tuple of arguments."""
    return pd.DataFrame(Parallel(n_jobs=-1)(delayed(measure)(*case) for case in cases))


def show(title, rows):
    """Print {row: {column: value}}. A column whose name ends in % holds shares."""
    table = pd.DataFrame([dict(row) for row in rows.values()], list(rows))
    lines = [[title, *(name.removesuffix(", %") for name in table)]]
    lines.append(["---"] * len(lines[0]))
    lines += [[name, *map(_cell, table, row, strict=True)] for name, *row in table.itertuples()]
    print("", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def _cell(column, value):
    if pd.isna(value):
        return ""
    if column.endswith("%"):
        return f"{value:.2%}" if 0 < abs(value) < 0.01 else f"{value:.1%}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def command_line(description, sections):
    parser = ArgumentParser(description=description)
    names = [section.__name__ for section in sections]
    parser.add_argument("sections", nargs="*", choices=names, help="all, if none is named")
    return parser


def run(sections, options):
    for section in sections:
        if section.__name__ in options.sections or not options.sections:
            start = perf_counter()
            section(options)
            print(f"\n{section.__name__} took {perf_counter() - start:.0f} s", file=sys.stderr)
