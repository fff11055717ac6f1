"""Why one well is high or low."""

import pandas as pd

from ranking_ops.errors import InputError, unknown
from ranking_ops.explain.choice import RowExplanation, credited, shown_outputs
from ranking_ops.explain.labels import GAP, label
from ranking_ops.explain.signal import lacks_signal
from ranking_ops.prepare.analysis import RowLabels
from ranking_ops.prepare.encoding import is_category
from ranking_ops.results import Results
from ranking_ops.sources.frames import as_text
from ranking_ops.values import Fitted, Skipped

ROWS = 100
SUGGESTED_FROM = 10_000  # The search for the nearest id is slow.


def explain(results: Results, well_id: object, of_class: object = None) -> RowExplanation:
    """By feature, largest first: the well's value and what that adds to its prediction."""
    source, table = results.read("shap_explainer"), results["analysis_table"]
    if isinstance(source, Skipped):
        raise InputError(f"No row can be explained, because {source.reason}. Read `effects`.")
    assert isinstance(source, Fitted)
    name, positions = _find(results, well_id)
    rows, notes = table.loc[positions], []
    if len(rows) > 1:
        notes.append(f"{name} has {len(rows):,} rows, so this is the mean over them.")
    if len(rows) > ROWS:
        rows = rows.sample(ROWS, random_state=results.settings.seed)
        notes.append(f"A random {ROWS} of its rows stand for the rest.")
    if lacks_signal(results["study_verdict"]):
        notes.append("There is no signal, so these contributions describe noise.")
    values, base = source.final(rows)
    predictions = source.final.model.outputs(rows).mean(axis=0)
    classes = source.final.model.classes_
    outputs = shown_outputs(classes)
    output = max(outputs, key=lambda c: predictions[outputs[c]]) if of_class is None else of_class
    if of_class is not None and str(output) not in classes:
        raise unknown("class", str(output), classes)
    at = classes.index(str(output)) if classes else 0

    kinds, features = results["column_roles"]["kind"], source.table["feature"]
    answer = pd.DataFrame(
        {
            "value": [_typical(rows[feature], kinds[feature]) for feature in features],
            "contribution": values[..., at].mean(axis=0),
            "base_value": base[at],
            "prediction": predictions[at],
        },
        pd.Index(features),
    ).sort_values("contribution", key=abs, ascending=False, kind="stable")
    credit = credited(answer, results["model_skill"], *source.notes, *notes)
    response = results.response
    return RowExplanation(
        **vars(credit),
        id=name,
        rows=len(positions),
        of_class=str(output),
        actual=_typical(response.values[rows.index], kinds[response.name]),
        base_value=float(base[at]),
        prediction=float(predictions[at]),
    )


def _typical(values: pd.Series, kind: str) -> str:
    if values.isna().all():
        return GAP
    return label(values.mode().iloc[0] if is_category(values) else values.mean(), kind)


def _find(results: Results, well_id: object) -> tuple[str, pd.Index]:
    """The id as the table has it, and its rows."""
    named, raw = results.typed("row_labels", RowLabels), results["raw_table"]
    labels, ids, column = named.frame, named.frame["id"], named.id_column
    # Where rows are samples of wells, the wells' names are the groups.
    for names in (labels[name] for name in ("id", "group") if name in labels):
        found = names[_matches(names, well_id)]
        if found.nunique() == 1:
            return found.iloc[0], found.index
    supplied = raw[column] if column in raw else pd.Series(raw.index + 1)
    if _matches(supplied, well_id).any() and not _matches(ids, well_id).any():
        raise InputError(
            f"{column or 'Row'} {str(well_id)!r} is in the table but was not used: a filter, a "
            "missing response or a gap removed it. The ranking's notes say which applied."
        )
    # The report's search finds a well by any of its names and numbers.
    roles = results["column_roles"]["role"]
    for other in roles.index[roles == "id"]:
        found = ids[_matches(as_text(results["clean_table"][other][ids.index]), well_id)]
        if found.nunique() == 1:
            return found.iloc[0], ids.index[ids == found.iloc[0]]
    known = ids if column else labels.get("group", ids)
    what = column or ("row number or group" if "group" in labels else "row number")
    raise unknown(what, str(well_id), known.dropna().unique()[:SUGGESTED_FROM])


def _matches(ids: pd.Series, well_id: object) -> pd.Series:
    """The id exactly or, failing that, in another case or as the same number."""
    text, wanted = ids.astype("str"), str(well_id)
    if (exact := text == wanted).any():
        return exact
    loose = text.str.strip().str.casefold() == wanted.strip().casefold()
    return loose | (pd.to_numeric(text, errors="coerce") == pd.to_numeric(wanted, errors="coerce"))
