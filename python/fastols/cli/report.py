"""The result of `fastols fit`, as text or JSON."""

import dataclasses
import json
import math
from typing import Any, NamedTuple

import numpy as np

from fastols._common.printing import printable
from fastols.cli.messages import in_flags
from fastols.cli.training import Training

_FIELDS = "terms coef stderr t p n_obs df_resid r2 adj_r2 sigma f aic bic target n_missing"


class Test(NamedTuple):
    """How the model does on the rows held out."""

    n_obs: int
    n_skipped: int
    r2: float
    rmse: float


def _chosen(model: Any) -> dict[str, float]:
    """The penalty that cross-validation found, under its flag."""
    names = {"ridge": "ridge_", "lasso": "alpha_"}
    return {flag: getattr(model, name) for flag, name in names.items() if hasattr(model, name)}


def what_was_left_out(training: Training) -> list[str]:
    lines = list(training.notes)
    if training.missing:
        counts = ", ".join(f"{name} ({n:,})" for name, n in training.missing.items())
        lines.append(f"Missing values: {counts}")
    if training.left_out:
        lines.append("Columns left out (--features overrides this):")
        lines += (f"  {name}: {reason}" for name, reason in training.left_out.items())
    return lines


def table_of(summary: Any) -> str:
    return str(dataclasses.replace(summary, notes=list(map(in_flags, summary.notes)))).rstrip()


def as_text(model: Any, summary: Any, training: Training, test: Test | None) -> str:
    """The summary table, and then what was left out and why."""
    lines = [
        f"Chosen by {model.cv}-fold cross-validation: --{flag} {value:.6g}"
        for flag, value in _chosen(model).items()
    ]
    lines += what_was_left_out(training)
    if test:
        r2 = "" if math.isnan(test.r2) else f"R² {test.r2:.4f}, "  # a constant target has none
        lines.append(f"Test on {test.n_obs:,} rows: {r2}RMSE {test.rmse:.6g}")
        if test.n_skipped:
            lines.append(f"  {test.n_skipped:,} more left out: incomplete, or with an unseen level")
    return "\n\n".join(filter(None, (table_of(summary), "\n".join(map(printable, lines)))))


def fields_of(model: Any, summary: Any) -> dict[str, Any]:
    """The facts of the table, at full precision."""
    names = _FIELDS.split() + ["absorbed", "within_r2", "n_singletons"] * bool(summary.absorbed)
    names += ["instruments", "first_stage_f"] * bool(summary.instruments)
    fields = {name: getattr(summary, name) for name in names} | _chosen(model)
    if getattr(model, "solver", "") == "gd":
        fields |= {"n_iter": model.n_iter_, "converged": model.converged_}
    return fields | {"dropped_terms": summary.dropped, "notes": [*map(in_flags, summary.notes)]}


def as_json(model: Any, summary: Any, training: Training, test: Test | None) -> str:
    result = fields_of(model, summary)
    result["notes"][:0] = training.notes
    result |= {"missing": training.missing, "left_out": training.left_out}
    if test:
        result["test"] = test._asdict()
    return json.dumps(plain(result), indent=2, allow_nan=False)


def plain(value: Any) -> Any:
    """The value in JSON's types, with null for what is not defined."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
