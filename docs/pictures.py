"""Remake the manual's pictures: `python -m docs.pictures`. Needs Chromium and Graphviz."""

import shutil
import subprocess
from collections import defaultdict
from io import BytesIO
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps
from playwright.sync_api import Page, ViewportSize, sync_playwright

from docs import walkthrough
from pipelines.orchestration import jobs
from pipelines.runs import studies
from ranking_ops import graph

IMAGES = Path(__file__).with_name("images")
# By picture, the part of the report that it shows.
OF_THE_FIRST_RUN = {
    "first-screen": "header",
    "effects": "#effects article:first-of-type .items",
    "operators": "#field article:last-of-type .items",
    "maps": "#field article:first-of-type .items",
    "well": "#find figure:first-of-type",
}
OF_THE_REFRESH = {"refresh": "header .change"}
MARGIN = 16
HIDDEN = ".save, nav, header .checks, header > .note { display: none !important }"


def photograph(page: Page, report: Path, parts: dict[str, str]) -> None:
    page.goto(report.as_uri())
    page.add_style_tag(content=HIDDEN)
    page.wait_for_function("!document.querySelector('details[open] .chart:empty')")
    for name, selector in parts.items():
        picture = Image.open(BytesIO(page.locator(selector).screenshot())).convert("RGB")
        picture = ImageOps.expand(picture, MARGIN, "white")
        few_colours = picture.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        few_colours.save(IMAGES / f"{name}.png", optimize=True)


def draw_assets(study: Path) -> None:
    """A box for each of Dagster's groups, and an arrow where one reads another."""
    specs = jobs.definitions_of(studies.load(study), graph.build()).resolve_all_asset_specs()
    group_of = {spec.key: spec.group_name.removeprefix(f"{study.stem}_") for spec in specs}
    members = defaultdict(list)
    for key, group in group_of.items():
        members[group].append(key.path[-1])
    edges = {(group_of[dep.asset_key], group_of[spec.key]) for spec in specs for dep in spec.deps}
    lines = [
        'graph [ranksep=0.3, nodesep=0.35]; edge [color="#56616e", arrowsize=0.7];',
        'node [shape=box, style="rounded,filled", color="#1a63a5", fillcolor="#f3f6f9",',
        "fontname=Helvetica, fontsize=11];",
        *(f"{group} [label=<{box(group, names)}>];" for group, names in sorted(members.items())),
        *(f"{source} -> {target};" for source, target in sorted(edges) if source != target),
    ]
    dot = "digraph {" + "\n".join(lines) + "}"
    subprocess.run(["dot", "-Tsvg", "-o", IMAGES / "assets.svg"], input=dot, text=True, check=True)


def box(title: str, names: list[str]) -> str:
    rows = "".join(
        "<tr>" + "".join(f'<td align="left">{name}</td>' for name in row) + "</tr>"
        for row in batched(sorted(names), 3, strict=False)
    )
    heading = f'<tr><td colspan="3" align="left"><b>{title.capitalize()}</b></td></tr>'
    return f'<table border="0" cellspacing="3" cellpadding="0">{heading}{rows}</table>'


def main(folder: Path) -> None:
    for commands in walkthrough.blocks("sh")[:-1]:  # The last starts the servers.
        walkthrough.run(commands, folder)
    reports = folder.glob(".ranking-ops/reports/field/runs/*/report.html")
    first, refreshed = sorted(reports, key=lambda report: report.stat().st_mtime)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        # Charts are drawn as they come into view, so the window is tall enough for them all.
        window: ViewportSize = {"width": 1000, "height": 5000}
        # The report's own policy would refuse the style and the script that we add.
        page = browser.new_page(viewport=window, device_scale_factor=1.25, bypass_csp=True)
        photograph(page, first, OF_THE_FIRST_RUN)
        photograph(page, refreshed, OF_THE_REFRESH)
    draw_assets(folder / "configs" / "field.yaml")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
