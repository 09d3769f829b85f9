"""Stored states of earlier formats, brought up to the present one. See docs/file-format.md."""

from typing import Any

import numpy as np

State = dict[str, Any]


def upgraded(state: State) -> State:
    return _from_version_1(state) if state["version"] == 1 and "moments" in state else state


def _from_version_1(state: State) -> State:
    state = state | {"schema": state["schema"] | {"spellings": None}}
    if solution := state.get("solution"):
        intercept = solution["intercept"]
        state["solution"] = solution | {
            "centre": np.zeros(len(solution["coef"]) // len(intercept)),
            "at_centre": np.column_stack([intercept, np.zeros_like(intercept)]),
        }
    return state
