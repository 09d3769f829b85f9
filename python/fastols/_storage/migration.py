"""Stored states of earlier formats, brought up to the present one. See docs/file-format.md."""

import contextlib
from typing import Any

import numpy as np

from fastols import _core

State = dict[str, Any]


def upgraded(state: State) -> State:
    for step in (_from_version_1, _from_version_2)[state["version"] - 1 :]:
        state = step(state) if "moments" in state else state
    return state


def _from_version_2(state: State) -> State:
    schema = state["schema"] | {"levels": []}
    if formula := schema["formula"]:
        terms = [(*term, "exogenous") for term in formula["terms"]]
        schema["formula"] = formula | {"terms": terms, "absorbed": ()}
    return state | {"schema": schema, "moments": _moments_from_version_2(state["moments"])}


def _moments_from_version_2(moments: State) -> State:
    design = moments["design"] | {"endogenous": [], "instruments": []}
    return moments | {"design": design, "within": None}


def _from_version_1(state: State) -> State:
    categories = [each | {"declared": ()} for each in state["schema"]["categories"]]
    added: State = {"categories": categories, "spellings": None, "formula": None, "counts": False}
    added["weights"] = "" if state["moments"]["log_weight"] else None  # their name was not kept
    state = state | {"schema": state["schema"] | added}
    if "solution" not in state and state["moments"]["levels"].any():
        with contextlib.suppress(ValueError):  # it could not be solved then either
            state |= _solved_by_version_1(state["moments"], state["attributes"])
    state["moments"] = _moments_from_version_1(state["moments"])
    if solution := state.get("solution"):
        intercept = solution["intercept"]
        state["solution"] = solution | {
            "centre": np.zeros(len(solution["coef"]) // len(intercept)),
            "at_centre": np.column_stack([intercept, np.zeros_like(intercept)]),
            "distance": 0.0,
            "unnamed_dependent": 0,
            "has_intercept": bool(state["settings"]["fit_intercept"]),
            "kind": _kind_in_version_1(solution, state["settings"]),
        }
    return state


def _moments_from_version_1(moments: State) -> State:
    """They lose the products between targets, and between the levels of one category."""
    design = {"levels": moments["levels"], "interactions": [], "unfitted": []}
    moments = moments | {"design": design, "has_products": True}
    widths = np.r_[np.maximum(moments["levels"], 1), moments["targets"]]
    if (widths == 1).all():
        return moments
    firsts = np.repeat(np.cumsum(widths) - widths, widths)
    is_needed = [np.r_[np.arange(j) < first, True] for j, first in enumerate(firsts)]
    return moments | {"products": moments["products"][np.concatenate(is_needed)]}


def _kind_in_version_1(solution: State, settings: State) -> str:
    if settings["ridge"] > 0:
        return "penalised"
    if not solution["converged"]:
        return "stopped_short"
    dependent = solution["coef"].reshape(len(solution["intercept"]), -1)[:, solution["dependent"]]
    is_shortest = dependent.any() or (dependent.size and settings["singular"] == "min_norm")
    return "minimum_norm" if is_shortest else "least_squares"


def _solved_by_version_1(moments: State, settings: State) -> State:
    """Version 1 left out baselines under a penalty too, and dropped dependent columns from the
    right. Both are what the core does with indicators that it takes for numbers."""
    if settings["ridge"] == 0 and settings["singular"] != "drop":
        return {}
    terms = _terms_of_version_1(moments, settings["fit_intercept"])
    features = len(moments["mean"]) - moments["targets"]
    kept = np.r_[terms, features : len(moments["mean"])].astype(int)
    j, i = (kept[index] for index in np.tril_indices(len(kept)))
    numeric = moments | {name: moments[name][kept] for name in ("mean", "error", "epsilon")}
    numeric |= {"levels": [0] * len(terms), "products": moments["products"][j * (j + 1) // 2 + i]}
    model = _core.LinearRegression(_core.Options(settings))
    model.fit(_core.Moments(_moments_from_version_2(_moments_from_version_1(numeric))))

    solution = model.solution.state()
    coef = np.zeros((moments["targets"], features))
    coef[:, terms] = solution["coef"].reshape(-1, len(terms))
    solution |= {"coef": coef.ravel(), "terms": terms, "dependent": kept[solution["dependent"]]}
    return {"solution": solution, "settings": settings}


def _terms_of_version_1(moments: State, needs_baseline: bool) -> list[int]:
    terms, start = [], 0
    for levels in moments["levels"]:
        used = [at for at in range(start, start + levels) if moments["mean"][at, 0] > 0]
        terms += used[bool(needs_baseline) :] if levels else [start]
        needs_baseline = needs_baseline or levels > 0
        start += max(levels, 1)
    return terms
