import re
import subprocess
import sys
from pathlib import Path

import pytest

from ranking_ops import Settings, graph

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


def rows_under(heading):
    section = (ROOT / "docs/study.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    return [line.strip("| ").split(" | ") for line in section.splitlines() if line[:3] == "| `"]


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    command = [sys.executable, "-c", "\n".join(examples(page))]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_table_of_settings_matches_the_code():
    listed = {row[0].strip("`"): row[-1] for row in rows_under("Settings")}
    fields = Settings.model_fields.items()
    assert listed == {name: " ".join(field.description.split()) for name, field in fields}


def test_the_table_of_options_matches_the_code():
    listed = {row[0].strip("`"): re.findall(r"`(\w+): ", row[1]) for row in rows_under("Options")}
    assert listed == {name: step.options for name, step in graph.build().items() if step.options}
