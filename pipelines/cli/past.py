"""Commands over stored runs."""

from itertools import islice
from typing import Annotated

from typer import Argument, Exit, Option

from pipelines.cli import options as opt
from pipelines.cli.terminal import emit, printable, progress, tell

RUN_HELP = "latest, previous, or the start of a run's id."
LISTED_RUNS = 20
LISTED_FEATURES = 6


def history(
    study: opt.StudyName = None,
    last: Annotated[
        int | None, Option(min=1, help="Only the newest runs. The table shows 20 by default.")
    ] = None,
    feature: Annotated[
        list[str] | None, Option(help="Follow this feature. The table shows the best 6 by default.")
    ] = None,
    part: opt.Part = None,
    output: opt.Output = opt.Format.table,
) -> None:
    """Show each feature's rank over a study's runs, oldest first."""
    import pandas as pd

    from pipelines.cli import show
    from pipelines.past import stored
    from pipelines.store import records
    from ranking_ops.prepare.names import resolve

    is_table = output is opt.Format.table
    found = list(records.newest_first(stored.name_of(study, part)))
    runs = found[: last or (LISTED_RUNS if is_table else None)]
    known = dict.fromkeys(name for run in found for name in run.ranks)
    followed = [resolve(name, known, "feature") for name in feature or []]
    followed = followed or list(islice(known, LISTED_FEATURES if is_table else None))
    runs.reverse()
    about = pd.DataFrame(
        {"run": r.short_id, "date": r.date, "rows": r.rows_used, "verdict": r.verdict} for r in runs
    )
    ranks = pd.DataFrame([run.ranks for run in runs], columns=followed).astype("Int64")
    if output is opt.Format.json:
        about = about.assign(change=[run.change for run in runs], ranks=ranks.to_dict("records"))
    else:
        about = pd.concat([about, ranks], axis=1)
    show.table(about, output, "runs")
    if len(runs) < len(found) or len(followed) < len(known):
        tell(f"Showing {len(runs)} of {len(found)} runs, {len(followed)} of {len(known)} features.")


def compare(
    study: opt.StudyName = None,
    before: Annotated[str, Argument(help=RUN_HELP)] = "previous",
    after: Annotated[str, Argument(help=RUN_HELP)] = "latest",
    part: opt.Part = None,
    output: opt.Output = opt.Format.table,
) -> None:
    """Say what changed between two runs of a study."""
    from pipelines.cli import show
    from pipelines.cli.summary import without_steady_columns
    from pipelines.past import stored
    from ranking_ops.change import Change
    from ranking_ops.change import compare as changes_between

    name = stored.name_of(study, part)
    earlier, later = (stored.ranking_of(stored.find(name, run)) for run in (before, after))
    change = changes_between(earlier, later)
    news = without_steady_columns(change)[["kind", "material", "message"]]
    shown = news if output is opt.Format.table else change
    show.table(shown, output, "changes", Change.of(change).headline)


def reproduce(
    study: opt.StudyName = None,
    run: Annotated[str, Argument(help=RUN_HELP)] = "latest",
    part: opt.Part = None,
) -> None:
    """Recompute a run from its stored data and settings. Exits 1 if a table differs."""
    from pipelines.past import stored
    from pipelines.past.reproduce import reproduce as recompute

    record = stored.find(stored.name_of(study, part), run)
    with progress(f"Reproducing {record.short_id}") as advance:
        result = recompute(record, advance)
    subject = f"Run {record.short_id} of {record.date}"
    if result.differences:
        lines = [f"{subject} differs in {len(result.differences)} of {result.compared} tables."]
    else:
        lines = [f"{subject} is reproduced: all {result.compared} tables match."]
    lines += [f"  {step}: {difference}" for step, difference in result.differences.items()]
    lines += [f"{name} was {then}, and is {now}." for name, (then, now) in result.libraries.items()]
    if not result.same_code:
        lines.append("The code of ranking-ops has changed since.")
    emit("".join(f"{printable(line)}\n" for line in lines))
    raise Exit(1 if result.differences else 0)


def prune(
    study: Annotated[
        str | None, Argument(metavar="[STUDY]", help="A study's file or name. By default, all.")
    ] = None,
    keep: Annotated[int, Option(min=1, help="How many of each study's newest runs stay.")] = 52,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Free space: remove old runs, and stored files that no kept run needs."""
    from pipelines.past import stored
    from pipelines.past.prune import prune as remove_old
    from ranking_ops.phrases import counted

    pruned = remove_old(keep, study and stored.name_of(study), dry_run)
    verb = "Would remove" if dry_run else "Removed"
    removed, kept = (counted(runs, "run") for runs in (pruned.runs, pruned.kept))
    size = f"{'at least ' * dry_run}{pruned.bytes / 1e6:,.1f} MB"
    emit(f"{verb} {removed} and {size}, leaving {kept}.\n")
