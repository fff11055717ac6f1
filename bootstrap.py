"""Run a command in the project's locked environment, which is set up on first use.

    python bootstrap.py ranking-ops run configs/wells.yaml
    python bootstrap.py pytest -n 2

Needs only Python and pip. Everything is installed under .uv/ and .venv/ in this folder.
"""

import os
import subprocess
import sys
from pathlib import Path

root = Path(__file__).resolve().parent
tools = root / ".uv"
if not (tools / "uv").is_dir():
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--root-user-action=ignore"]
    subprocess.run([*pip, "--target", tools, "uv"], check=True)
uv = tools / "bin" / ("uv.exe" if os.name == "nt" else "uv")
command = [uv, "run", "--project", root, "--frozen", "--python", sys.executable, *sys.argv[1:]]
sys.exit(subprocess.run(command).returncode)
