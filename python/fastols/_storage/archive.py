"""Saved models and pickles: one versioned state of plain values. See docs/file-format.md."""

import io
import json
import os
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np

from fastols import _core
from fastols._common.atomic import replacing
from fastols._data.categories import Category
from fastols._data.schema import Schema
from fastols._estimators.base import Estimator
from fastols._estimators.linear_regression import LinearRegression
from fastols._estimators.ridge_cv import RidgeCV
from fastols._model.named_model import Fit
from fastols._model.options import Settings, plan_of
from fastols._model.sums import Sums
from fastols._storage import migration

VERSION = 2
_CLASSES = {"LinearRegression": LinearRegression, "RidgeCV": RidgeCV}


def state_of(model: Estimator) -> dict[str, Any]:
    attributes = dict(vars(model))
    fitted = attributes.pop("_state", None)
    attributes.pop("_last_solve", None)
    state: dict[str, Any] = {"version": VERSION, "attributes": attributes}
    if fitted:
        moments, schema = fitted.sums if isinstance(fitted, Fit) else fitted
        categories = [
            {"position": at, "levels": c.levels, "is_text": c.is_text, "declared": c.declared}
            for at, c in schema.categories.items()
        ]
        state["schema"] = {**schema._asdict(), "categories": categories}
        state["moments"] = moments.state()
    if isinstance(fitted, Fit):
        state["solution"] = fitted.core.solution.state()
        state["settings"] = fitted.plan.settings._asdict()
    return state


def _check_version(state: dict[str, Any]) -> None:
    if state["version"] > VERSION:
        raise ValueError(
            f"This model was saved in format {state['version']}, and this fastols reads formats up "
            f"to {VERSION}. Upgrade fastols."
        )


def restore(model: Estimator, state: dict[str, Any]) -> None:
    _check_version(state)
    state = migration.upgraded(state)
    vars(model).update(state["attributes"])
    if "moments" not in state:
        return
    fields = state["schema"]
    names, targets = (fields[key] and tuple(fields[key]) for key in ("names", "target_names"))
    categories = {
        c["position"]: Category(tuple(c["levels"]), c["is_text"], tuple(c["declared"]))
        for c in fields["categories"]
    }
    schema = Schema(
        fields["n_features"],
        names,
        categories,
        targets,
        fields["flat"],
        tuple(fields["dates"]),
        fields["spellings"],
    )
    model._state = sums = Sums(_core.Moments(state["moments"]), schema)
    if "solution" in state:
        plan = plan_of(*Settings(**state["settings"]))
        model._state = Fit.restored(sums, _core.Solution(state["solution"]), plan)


def _with_values(state: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    return {
        name: {key: change(value) for key, value in part.items()} if type(part) is dict else part
        for name, part in state.items()
    }


def pickle_state(model: Estimator) -> dict[str, Any]:
    """The state with its arrays as .npy bytes, which unlike their pickles any NumPy can read."""

    def packed(value: Any) -> Any:
        if not _is_numeric_array(value):
            return value
        np.save(content := io.BytesIO(), value)
        return {"$npy": content.getvalue()}

    return _with_values(state_of(model), packed)


def unpickle(model: Estimator, state: dict[str, Any]) -> None:
    def unpacked(value: Any) -> Any:
        return _array_in(value["$npy"]) if type(value) is dict and "$npy" in value else value

    restore(model, _with_values(state, unpacked))


def _is_numeric_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf"


def _array_in(npy: bytes) -> Any:
    return np.load(io.BytesIO(npy), allow_pickle=False)


def save(model: Estimator, path: str | os.PathLike[str]) -> None:
    arrays: dict[str, Any] = {}

    def plain(value: Any) -> Any:
        if _is_numeric_array(value):
            arrays[name := f"array{len(arrays)}"] = value
            return {"$array": name}
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        return list(value) if isinstance(value, range) else repr(value)  # a splitter is code

    kind = next(name for name, base in _CLASSES.items() if isinstance(model, base))
    state = state_of(model)
    state["attributes"].pop("_metadata_request", None)  # scikit-learn's own object
    header = json.dumps({"class": kind, **state}, default=plain)
    with replacing(path) as file:
        np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """The model that `save` wrote. Loading runs no code from the file."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:

                def array(name: str) -> Any:
                    return _array_in(archive.read(f"{name}.npy"))  # checks the CRC

                state = json.loads(
                    array("header").tobytes(),
                    object_hook=lambda v: array(v["$array"]) if "$array" in v else v,
                )
            if state["version"] <= VERSION:
                model = _CLASSES[state["class"]]()
                restore(model, state)
                return model
        except MemoryError:
            raise
        except Exception as error:  # a changed byte can surface as almost anything
            raise ValueError(
                f"{os.fspath(path)} is damaged, or is not a saved fastols model ({error}). "
                "Restore it from a copy, or fit and save again."
            ) from error
    _check_version(state)
