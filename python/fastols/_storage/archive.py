"""A state of plain values and arrays, as a file and as the content of a pickle."""

import io
import json
import os
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np

from fastols._common.atomic import replacing
from fastols._storage.migration import State, upgraded

VERSION = 3


def _too_new(state: State) -> ValueError:
    return ValueError(
        f"This model was saved in format {state['version']}, and this fastols reads formats up to "
        f"{VERSION}. Upgrade fastols."
    )


def _changed(value: Any, change: Callable[[Any], Any]) -> Any:
    """change() of the value, and of everything in its dictionaries and lists."""
    value = change(value)
    if type(value) is dict:
        return {key: _changed(part, change) for key, part in value.items()}
    return [_changed(part, change) for part in value] if type(value) is list else value


def for_pickle(state: State) -> State:
    """The state with its arrays as .npy bytes, which unlike their pickles any NumPy can read."""

    def packed(value: Any) -> Any:
        if not _is_numeric_array(value):
            return value
        np.save(content := io.BytesIO(), value)
        return {"$npy": content.getvalue()}

    return {"version": VERSION, **_changed(state, packed)}


def from_pickle(state: State) -> State:
    def unpacked(value: Any) -> Any:
        return _array_in(value["$npy"]) if type(value) is dict and "$npy" in value else value

    if state["version"] > VERSION:
        raise _too_new(state)
    return upgraded(_changed(state, unpacked))


def _is_numeric_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf"


def _array_in(npy: bytes) -> Any:
    return np.load(io.BytesIO(npy), allow_pickle=False)


def write(path: str | os.PathLike[str], state: State) -> None:
    arrays: dict[str, Any] = {}

    def plain(value: Any) -> Any:
        if _is_numeric_array(value):
            arrays[name := f"array{len(arrays)}"] = value
            return {"$array": name}
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        return list(value) if isinstance(value, range) else repr(value)  # a splitter is code

    header = json.dumps({"version": VERSION, **state}, default=plain)
    with replacing(path) as file:
        np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def read[T](path: str | os.PathLike[str], build: Callable[[State], T]) -> T:
    """build(the file's state). Whatever goes wrong on the way is taken for damage to the file."""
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
                return build(upgraded(state))
        except MemoryError:
            raise
        except Exception as error:  # a changed byte can surface as almost anything
            raise ValueError(
                f"{os.fspath(path)} is damaged, or is not a saved fastols model ({error}). "
                "Restore it from a copy, or fit and save again."
            ) from error
    raise _too_new(state)
