"""What the progress display says about a first run's compiling."""

import importlib.util
import io
import sys

import pytest

from pipelines.cli.terminal import progress

KERNEL = """
from ranking_ops.compiled import compiled

@compiled()
def double(x):
    return 2 * x
"""
NOTICE = "Ranking: compiling models.doubling, on first use"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Gives a function that loads a compiled function afresh, as a new process would."""
    (tmp_path / "doubling.py").write_text(KERNEL)

    def afresh():
        name = "ranking_ops.models.doubling"
        spec = importlib.util.spec_from_file_location(name, tmp_path / "doubling.py")
        monkeypatch.setitem(sys.modules, name, importlib.util.module_from_spec(spec))
        spec.loader.exec_module(sys.modules[name])
        return sys.modules[name].double

    return afresh


def test_a_log_says_once_what_is_compiled_and_a_warm_run_says_nothing(load, capsys):
    for expected in (f"{NOTICE}\n", ""):
        with progress("Ranking"):
            double = load()
            assert (double(2), double(1.5)) == (4, 3.0)
        assert capsys.readouterr().err == expected


def test_a_terminal_shows_what_is_compiled(load, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    with progress("Ranking"):
        load()(2)
    assert NOTICE in terminal.getvalue()
