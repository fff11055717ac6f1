"""The graph of steps, written once for `rank()` and for Dagster.

A step is a function named for its result. Its parameters name the steps that it reads, and
`**metrics` reads every metric. A keyword-only parameter is the study's setting of that name or,
if there is none, the step's own option. A step is skipped when an input is, unless that
parameter's annotation admits `Skipped`.
"""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from importlib import import_module
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError

from ranking_ops.errors import InputError, unknown
from ranking_ops.parallel import cores
from ranking_ops.scores import Best, Metric, Sees, as_scores
from ranking_ops.seeds import seed_for
from ranking_ops.settings import Settings
from ranking_ops.values import Skipped, Value

Function = TypeVar("Function", bound=Callable[..., Any])

STAGES = ("sources", "prepare", "models", "metrics", "screening", "consensus", "explain", "change")
GIVEN = ("source", "previous_run")
"""Inputs that the caller supplies: a `Snapshot`, and `Results` or a skip."""
SETTINGS = {*Settings.model_fields, "choices"}

REGISTRY: dict[str, tuple[Callable[..., Any], Metric | None]] = {}


def step(function: Function) -> Function:
    """Add a function to the graph."""
    return _register(function, None)


def metric(*, best: Best, sees: Sees, abstains: str = "") -> Callable[[Function], Function]:
    """Add a step that scores each feature: a Series, or a table with a `score` column."""
    return lambda function: _register(function, Metric(best, sees, abstains))


def _register(function: Function, kind: Metric | None) -> Function:
    known = REGISTRY.get(function.__name__)
    if known and known[0].__module__ != function.__module__:
        raise TypeError(f"{known[0].__module__} already has a step {function.__name__!r}.")
    REGISTRY[function.__name__] = function, kind
    return function


@dataclass(frozen=True)
class Step:
    name: str
    function: Callable[..., Any]
    metric: Metric | None
    inputs: tuple[str, ...]
    parameters: Mapping[str, inspect.Parameter]

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def stage(self) -> str:
        folders = self.function.__module__.split(".")
        return next((folder for folder in folders if folder in STAGES), "metrics")

    @property
    def options(self) -> list[str]:
        return [name for name in self._keywords if name not in SETTINGS]

    @property
    def _keywords(self) -> list[str]:
        return [name for name, p in self.parameters.items() if p.kind is p.KEYWORD_ONLY]

    def is_wanted(self, settings: Settings) -> bool:
        return not self.metric or settings.metrics is None or self.name in settings.metrics

    def arguments(self, settings: Settings) -> dict[str, Any]:
        """The settings, options and seed that this step reads."""
        chosen = {k: getattr(settings, k) for k in self._keywords if k in SETTINGS}
        if "seed" in chosen:
            chosen["seed"] = seed_for(settings.seed, self.name)
        for option, value in settings.options.get(self.name, {}).items():
            if option not in self.options:
                raise unknown(f"{self.name} option", option, self.options)
            try:
                adapter = TypeAdapter(self.parameters[option].annotation)
                chosen[option] = adapter.validate_python(value)
            except ValidationError as error:
                problem = error.errors()[0]["msg"]
                raise InputError(f"Option {self.name}.{option}: {problem}.") from None
        return chosen

    def run(self, read: Callable[[str], Any], settings: Settings) -> Value:
        """Compute this step, calling `read` for each input."""
        if not self.is_wanted(settings):
            return Skipped("it is not among the study's metrics")
        inputs = {}
        for name in self.inputs:
            inputs[name] = read(name)
            if isinstance(inputs[name], Skipped) and not self._admits_skip(name):
                return inputs[name]
        with cores(settings.threads):
            value = self.function(**inputs, **self.arguments(settings))
        return as_scores(value) if self.metric and not isinstance(value, Skipped) else value

    def _admits_skip(self, name: str) -> bool:
        return name not in self.parameters or Skipped in get_args(self.parameters[name].annotation)


def build() -> dict[str, Step]:
    """Every step by name, each after the steps that it reads."""
    for module in pkgutil.walk_packages(import_module("ranking_ops").__path__, "ranking_ops."):
        if module.name.split(".")[1] in STAGES:
            import_module(module.name)
    steps = {name: _describe(name) for name in sorted(REGISTRY)}
    order = TopologicalSorter({name: step.inputs for name, step in steps.items()}).static_order()
    return {name: steps[name] for name in order if name not in GIVEN}


def _describe(name: str) -> Step:
    function, kind = REGISTRY[name]
    parameters = inspect.signature(function, eval_str=True).parameters
    inputs = [p.name for p in parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
    if any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
        inputs += [other for other in sorted(REGISTRY) if REGISTRY[other][1]]
    for needed in inputs:
        if needed not in REGISTRY and needed not in GIVEN:
            raise TypeError(f"Step {name!r} reads {needed!r}, which is not a step.")
    return Step(name, function, kind, tuple(dict.fromkeys(inputs)), parameters)


def metrics() -> dict[str, Metric]:
    """What each registered metric declares about itself."""
    return {name: kind for name, (_, kind) in sorted(REGISTRY.items()) if kind}


def check(steps: Mapping[str, Step], settings: Settings) -> None:
    """Refuse unknown metrics, steps and options before any work starts."""
    for name in [*(settings.metrics or []), *settings.weights]:
        if name not in metrics():
            raise unknown("metric", name, metrics())
    for name in settings.options:
        if name not in steps:
            raise unknown("step", name, steps)
        steps[name].arguments(settings)
