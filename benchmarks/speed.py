"""Wall time and memory, side by side in one run. Use an idle Linux machine."""

import json
import os
import subprocess
import sys
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from timeit import repeat

import numpy as np
import pandas as pd
from sklearn.feature_selection import mutual_info_regression

from benchmarks import fields
from benchmarks.public import BAKKEN, NIOBRARA
from benchmarks.running import FIRST_SEED, command_line, run, show
from ranking_ops import mutual_information_matrix, rank

OURS = [sys.executable, "-m", "pipelines.cli"]
CLONE = {"PYTHONPATH": str(Path(__file__).resolve().parents[1])}
# With these, a timed run would write to the user's own home and servers, or run other code.
NOT_INHERITED = ("RANKING_OPS_", "DAGSTER_HOME", "MLFLOW_TRACKING", "MLFLOW_REGISTRY", "PYTHONPATH")
REPEATS = 3
BASELINE_SHAPES = [(200, 6), (2_000, 20), (10_000, 30)]
FIELD_WELLS, PLANNED_WELLS, CLASSED_ROWS, MANY_WELLS, MOST_ROWS = 3000, 10**4, 5000, 10**5, 10**6
WITH_PEAK = """
import time, pipelines, ranking_ops.examples
ranking_ops.rank(ranking_ops.examples.wells(), "Oil12")
start = time.perf_counter()
{}
status = open("/proc/self/status").read()
print(time.perf_counter() - start, int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9)
"""


def table(rows, features, seed=FIRST_SEED):
    """Correlated features, some skewed, and a response with lines, curves and an interaction."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, features))
    x[:, 1:] += 0.5 * x[:, :-1]
    fading = 0.75 ** np.arange(min(features, 12))
    y = x[:, : len(fading)] @ fading + np.cos(1.5 * x[:, 1]) + 0.5 * x[:, 2] * x[:, 4]
    x[:, ::3] = np.exp(0.6 * x[:, ::3])
    return pd.DataFrame(x).add_prefix("x").assign(y=y + rng.normal(size=rows))


def on_a_map(wells):
    """Pads of about four wells, over a basin whose rock adds to the response."""
    rng, count = np.random.default_rng(FIRST_SEED), len(wells)
    pads = rng.uniform([47, -104], [49, -101], (count, 2))[rng.integers(count // 4, size=count)]
    north, east = (pads + rng.normal(0, 2e-4, pads.shape)).T
    rock = np.sin(9 * north) + np.cos(7 * east)
    return wells.assign(Latitude=north, Longitude=east, y=wells["y"] + rock)


def seconds(work, *arguments, repeats=1, **keywords):
    return np.median(repeat(partial(work, *arguments, **keywords), number=1, repeat=repeats))


def output_of(command, **variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
    done = subprocess.run(command, env=kept | variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return done.stdout


def ours(*arguments, **variables):
    return output_of([*OURS, *arguments], **CLONE, **variables)


def in_new_folder():
    return chdir(mkdtemp(dir=Path.cwd()))


def write_study(source, response, **settings):
    study = {"source": str(source), "response": response, "settle_seconds": 0, **settings}
    Path("study.yaml").write_text(json.dumps(study))


def made_field():
    wells = fields.field("smooth", FIRST_SEED, wells=FIELD_WELLS).table
    wells.to_csv("field.csv", index=False)
    return wells


def baseline(options):
    rank(table(200, 6, seed=0), "y")
    rows = {}
    for shape in BASELINE_SHAPES:
        frame = table(*shape)
        frame.to_csv("table.csv", index=False)
        printed = output_of([sys.executable, options.baseline, "table.csv", "y"])
        stock = json.loads(printed.splitlines()[-1])["total"]
        own = seconds(rank, frame, "y", repeats=REPEATS)
        row = {"Baseline, s": stock, "`rank()`, s": own, "Times as fast": stock / own}
        rows["{:,} × {}".format(*shape)] = row
    show("Table", rows)


def commands(options):
    def earlier(*arguments):
        return output_of([options.earlier, *arguments])

    releases = {"Now": ours} | ({"Earlier": earlier} if options.earlier else {})

    def turn(*arguments):
        """Each release once, in its own folder. They alternate, so that any load falls on both."""
        times = {}
        for name, command in releases.items():
            with chdir(name):
                times[f"{name}, s"] = seconds(command, *arguments)
        return times

    def on_new_data(seed):
        table(200, 6, seed).to_csv("small.csv", index=False)
        return turn("run", "study.yaml")

    for name in releases:
        Path(name).mkdir()
        with chdir(name):
            write_study(Path("../small.csv").resolve(), "y")
    on_new_data(FIRST_SEED)  # This makes the homes, and compiles.
    turns = {
        "`run` on new data, 200 × 6": [on_new_data(seed) for seed in range(REPEATS)],
        "`run` with nothing changed": [turn("run", "study.yaml") for _ in range(REPEATS)],
    }
    made_field()
    sources = {f"a made field of {FIELD_WELLS:,} wells": ("../field.csv", "Oil")}
    if options.tables:
        sources["Bakken"] = options.tables / BAKKEN.file, BAKKEN.response
        sources["Niobrara"] = options.tables / NIOBRARA.file, NIOBRARA.response
    for name, (source, response) in sources.items():
        arguments = "rank", source, "--response", response, "--out", "results"
        turns[f"`rank --out` on {name}"] = [turn(*arguments) for _ in range(REPEATS)]
    rows = pd.DataFrame({name: pd.DataFrame(times).median() for name, times in turns.items()})
    if options.earlier:
        rows.loc["Ratio"] = rows.loc["Now, s"] / rows.loc["Earlier, s"]
    show("Whole process", dict(rows.items()))


def first_run(options):
    cache, times = str(Path("numba").resolve()), {}
    for name in ("Empty cache, s", "Warm, s"):
        with in_new_folder():
            ours("example")
            os.utime("configs/wells.csv", (0, 0))  # A file saved a moment ago is waited for.
            times[name] = seconds(ours, "run", "configs/wells.yaml", NUMBA_CACHE_DIR=cache)
    ratio = times["Empty cache, s"] / times["Warm, s"]
    show("First run", {"`run` on the example": times | {"Ratio": ratio}})


def from_stored_run(wells, source, response, well, operator):
    write_study(source, response, id=well)
    planned = wells.drop(columns=response).sample(PLANNED_WELLS, replace=True, random_state=0)
    # No two planned wells are the same, so that none can be answered from another.
    numbers = planned.select_dtypes("float").columns
    planned[numbers] *= np.random.default_rng(0).normal(1, 1e-4, planned[numbers].shape)
    planned.assign(**{well: range(PLANNED_WELLS)}).to_csv("planned.csv", index=False)
    questions = {
        "predict": ["planned.csv", "--format", "csv"],
        "benchmark": ["--by", operator],
        "explain": [str(wells[well].iloc[0])],
    }
    whole = seconds(ours, "run", "study.yaml")
    shares = {
        f"`{name}`, %": seconds(ours, name, "study", *rest, repeats=REPEATS) / whole
        for name, rest in questions.items()
    }
    return {"The run, s": whole, **shares}


def stored(options):
    with in_new_folder():
        rows = {"Made field": from_stored_run(made_field(), "field.csv", "Oil", "Well", "Operator")}
    if options.tables:
        with in_new_folder():
            wells, source = BAKKEN.wells(options.tables), options.tables / BAKKEN.file
            rows["Bakken"] = from_stored_run(
                wells, source, BAKKEN.response, "FileNo", "CurrentOperator"
            )
    show("Stored run", rows)


def classes(options):
    numeric = table(CLASSED_ROWS, 20)
    labelled = numeric.assign(y="class " + pd.qcut(numeric["y"], 50, labels=False).astype(str))
    number, label = (seconds(rank, one, "y", repeats=REPEATS) for one in (numeric, labelled))
    row = {"A number, s": number, "50 classes, s": label, "Ratio": label / number}
    show("Response", {f"{CLASSED_ROWS:,} × 20": row})


def scale(options):
    def measured(frame, call="ranking_ops.rank('large.parquet', 'y')"):
        frame.to_parquet("large.parquet")
        printed = output_of([sys.executable, "-c", WITH_PEAK.format(call)], **CLONE)
        return dict(zip(["Seconds", "Peak, GB"], map(float, printed.split()), strict=True))

    wells, largest = on_a_map(table(MANY_WELLS, 20)), table(MOST_ROWS, 50)
    write_study("large.parquet", "y")
    rows = {
        f"`rank()`, {MANY_WELLS:,} × 20": measured(wells.drop(columns=["Latitude", "Longitude"])),
        "The same with coordinates": measured(wells),
        f"`rank()`, {MOST_ROWS:,} × 50": measured(largest),
        "The same as a first tracked run": measured(largest, "pipelines.run_study('study.yaml')"),
    }
    show("From Parquet", rows)


def information(options):
    frame = table(20_000, 5)

    def scikit_learn():
        for at in range(1, len(frame.columns)):
            mutual_info_regression(frame.iloc[:, :at], frame.iloc[:, at], n_jobs=-1)

    stock = seconds(scikit_learn, repeats=REPEATS)
    own = seconds(mutual_information_matrix, frame, repeats=REPEATS)
    row = {"scikit-learn, s": stock, "Ours, s": own, "Times as fast": stock / own}
    show("Mutual information", {"Every pair of 20,000 × 6": row})


def absolute(path):
    return Path(path).absolute()


if __name__ == "__main__":
    sections = [commands, baseline, classes, scale, first_run, stored, information]
    parser = command_line(__doc__, sections)
    option = partial(parser.add_argument, type=absolute)
    option("--tables", help="the folder of public tables, which are then timed too")
    option("--earlier", help="the path of an earlier release's ranking-ops command")
    option("--baseline", default=Path(__file__).with_name("baseline.py"), help="another script")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch, chdir(scratch):
        run(sections, arguments)
