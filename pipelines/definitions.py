"""The code location that workspace.yaml and `ranking-ops ui` load."""

from pipelines.orchestration.workspace import load_workspace

defs = load_workspace()
