"""The tutorial's commands, read from the page, for its test and its pictures."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

TEXT = Path(__file__).with_name("tutorial.md").read_text(encoding="utf-8")


def blocks(language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)\n```", TEXT, re.DOTALL)


def run(commands: str, folder: Path) -> subprocess.CompletedProcess[str]:
    """Run one block in a shell, with this environment's `ranking-ops` and a home in `folder`."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "RANKING_OPS_HOME": str(folder / ".ranking-ops")}
    shell = ["bash", "-ec", commands]
    return subprocess.run(shell, cwd=folder, env=environment, capture_output=True, text=True)
