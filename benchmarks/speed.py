"""Speed beside the same workflow on stock libraries, and at scale.

Run `python -m benchmarks.speed [rank] [commands] [scale] [sampling] [parts]` on an idle machine.
`rank` and `commands` need the baseline in `../shared/baseline`.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

from benchmarks.tables import show
from ranking_ops import ConsensusSelector, rank

BASELINE = Path(__file__).parents[2] / "shared" / "baseline" / "stock_libraries.py"
COMMAND = [sys.executable, "-m", "pipelines.cli"]


def table(rows, features, seed=42):
    """Correlated features, some skewed, and a response with lines, curves and an interaction."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, features))
    x[:, 1:] += 0.5 * x[:, :-1]
    fading = 0.75 ** np.arange(min(features, 12))
    y = x[:, : len(fading)] @ fading + np.cos(1.5 * x[:, 1]) + 0.5 * x[:, 2] * x[:, 4]
    x[:, ::3] = np.exp(0.6 * x[:, ::3])
    return pd.DataFrame(x).add_prefix("x").assign(y=y + rng.normal(size=rows))


def seconds(work, repeats=1):
    def once():
        start = perf_counter()
        work()
        return perf_counter() - start

    return float(np.median([once() for _ in range(repeats)]))


def process(*command, cwd=None):
    return subprocess.run(command, check=True, capture_output=True, text=True, cwd=cwd).stdout


def baseline(file):
    """The total of its stages."""
    if not BASELINE.is_file():
        sys.exit("Skipped: the baseline is not in ../shared/baseline.")
    return json.loads(process(sys.executable, BASELINE, file, "y").splitlines()[-1])["total"]


def against_baseline(folder):
    rank(table(200, 6, seed=0), "y")
    rows = {}
    for shape in [(200, 6), (2_000, 20), (10_000, 30)]:
        frame = table(*shape)
        frame.to_csv(folder / "table.csv", index=False)
        stock = baseline(folder / "table.csv")
        ours = seconds(lambda frame=frame: rank(frame, "y"), repeats=3)
        rows["{:,} × {}".format(*shape)] = [stock, ours, stock / ours]
    show("rank(), warm", pd.DataFrame(rows, ["Stock, s", "Ours, s", "Times faster"]).T)


def commands(folder):
    table(200, 6).to_csv(folder / "wells.csv", index=False)
    (folder / "wells.yaml").write_text("source: wells.csv\nresponse: y\n")
    stock = seconds(lambda: baseline(folder / "wells.csv"))

    def timed(*arguments):
        return seconds(lambda: process(*COMMAND, *arguments, cwd=folder))

    ours = {"rank": timed("rank", "wells.csv", "--response", "y")}
    ours["run, in a new home"] = timed("run", "wells.yaml")
    ours["run, with nothing changed"] = timed("run", "wells.yaml")
    table(200, 6, seed=1).to_csv(folder / "wells.csv", index=False)
    os.utime(folder / "wells.csv", (0, 0))  # A file that was saved a moment ago is waited for.
    ours["run, on new data"] = timed("run", "wells.yaml")
    ours["--help"] = timed("--help")
    result = pd.DataFrame({"Seconds": ours})
    show(f"Whole processes (stock: {stock:.1f} s)", result.assign(Share=result["Seconds"] / stock))


PEAK = """
import time, pipelines, ranking_ops
start = time.perf_counter()
{}
status = open("/proc/self/status").read()
print(time.perf_counter() - start, int(status.split("VmHWM:")[1].split()[0]) / 2**20)
"""


def scale(folder):
    def measured(call, *shape, seed=42):
        table(*shape, seed).to_parquet(folder / "t.parquet")
        return list(
            map(float, process(sys.executable, "-c", PEAK.format(call), cwd=folder).split())
        )

    shapes = [(10_000, 50), (100_000, 50), (1_000_000, 50), (500, 2_000)]
    rows = {
        "{:,} × {:,}".format(*s): measured("ranking_ops.rank('t.parquet', 'y')", *s) for s in shapes
    }
    (folder / "t.yaml").write_text("source: t.parquet\nresponse: y\nsettle_seconds: 0\n")
    for seed, name in enumerate(["Tracked, first run", "Tracked, every row changed"]):
        rows[name] = measured("pipelines.run_study('t.yaml')", 1_000_000, 50, seed=seed)
    show("From Parquet, with imports", pd.DataFrame(rows, ["Seconds", "Peak, GB"]).T)


def sampling(folder):
    """The top ten against the unsampled ranking's, beside what another seed alone changes."""
    steps = ["folds", "information_matrix", "response_information"]
    steps += ["permutation_importance", "conditional_importance"]
    all_rows = {step: {"max_rows": 60_000} for step in steps}
    all_rows["shap_importance"] = {"max_rows": 3_000}
    all_features = {"fold_designs": {"max_features": 200}}
    cases = {(60_000, 30): all_rows, (5_000, 200): all_features, (500, 200): all_features}
    shared = {}
    for shape, whole in cases.items():
        frame = table(*shape)
        runs = [{"options": whole}, {}, {"options": whole, "seed": 1}]
        tens = [set(rank(frame, "y", **run).consensus.index[:10]) for run in runs]
        shared["{:,} × {}".format(*shape)] = [len(tens[0] & ten) for ten in tens[1:]]
    show("Top ten shared", pd.DataFrame(shared, ["Default", "Unsampled, another seed"]).T)


def parts(folder):
    from ranking_ops.api import Walk
    from ranking_ops.settings import Settings
    from ranking_ops.sources.snapshot import take_snapshot

    def read(file):
        settings = Settings(source=str(file), response="y")
        return Walk(settings, {"source": take_snapshot(settings)}, None)("raw_table")

    def timings(frame):
        x, names = frame.drop(columns="y"), list(frame.columns)
        numbers = frame.to_csv(sep=" ", index=False, header=False)
        frame.to_csv(folder / "t.csv", index=False)
        frame.to_csv(folder / "t.txt", index=False, sep=";", decimal=",")
        frame.to_parquet(folder / "t.parquet")
        frame.to_excel(folder / "t.xlsx", index=False)
        (folder / "t.dat").write_text("\n".join(["Title", str(len(names)), *names, numbers]))
        head = "~V\nVERS. 2.0:\nWRAP. NO:\n~W\nNULL. -999.25:\n~C\n"
        (folder / "t.las").write_text(head + "".join(f"{n}. :\n" for n in names) + "~A\n" + numbers)
        kinds = {"CSV": "csv", "CSV with decimal commas": "txt", "Parquet": "parquet"}
        kinds |= {"Excel": "xlsx", "Geo-EAS": "dat", "LAS": "las"}
        times = {
            f"Read {k}": seconds(lambda e=e: read(folder / f"t.{e}")) for k, e in kinds.items()
        }
        result = rank(frame, "y")
        times["Explain one row"] = seconds(lambda: result.explain("1"))
        times["Report, with its explanations"] = seconds(result.to_html)
        times["ConsensusSelector.fit"] = seconds(lambda: ConsensusSelector().fit(x, frame["y"]))
        return times

    timings(table(200, 6, seed=0))
    shapes = [(200, 6), (50_000, 20)]
    show("Parts, s", pd.DataFrame({"{:,} × {}".format(*s): timings(table(*s)) for s in shapes}))


if __name__ == "__main__":
    sections = {"rank": against_baseline, "commands": commands, "scale": scale}
    sections |= {"sampling": sampling, "parts": parts}
    for name in sys.argv[1:] or sections:
        with tempfile.TemporaryDirectory() as scratch:
            sections[name](Path(scratch))
