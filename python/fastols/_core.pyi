from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Indices = NDArray[np.int64]

VERSION: str
EIGEN_VERSION: str

class Singular(ValueError): ...
class Diverges(ValueError): ...

class Column:
    is_time: bool
    def __init__(
        self,
        values: NDArray[Any],
        *,
        mask: NDArray[np.bool_] | None = None,
        levels: int = 0,
        mixture: _Floats | None = None,
        ticks_per_day: int = 0,
    ) -> None: ...

class Dependency:
    column: int
    on: list[int]
    rounding: float

class Table:
    def __init__(
        self,
        x: Any,
        y: Any,
        weights: Any,
        x_names: Sequence[str] | None,
        y_names: Sequence[str] | None,
        first_row: int,
        /,
    ) -> None: ...
    @property
    def rows(self) -> int: ...

class Options:
    def __init__(
        self,
        ridge: float,
        fit_intercept: bool,
        singular: int,
        drop_missing: bool,
        threads: int,
        verbose: bool,
        /,
    ) -> None: ...

class Descent:
    def __init__(self, learning_rate: float | None, epochs: int, tol: float, /) -> None: ...

class Moments:
    levels: _Indices
    targets: int
    rows: int
    missing_rows: int
    weight: _Floats
    log_weight: float
    mean: _Floats
    products: _Floats
    error: _Floats
    roundoff: float
    epsilon: _Floats
    def __init__(self, state: dict[str, Any], /) -> None: ...
    def state(self) -> dict[str, Any]: ...
    def merged(self, other: Moments, /) -> Moments: ...
    def widened(self, levels: Sequence[int], positions: Sequence[int], /) -> Moments: ...

class Solution:
    coef: _Floats
    intercept: _Floats
    centre: _Floats
    at_centre: _Floats
    rss: _Floats
    rss_error: _Floats
    terms: _Indices
    dependent: _Indices
    rank: int
    condition: float
    digits: float
    loss: _Floats
    converged: bool
    distance: float
    def __init__(self, state: dict[str, Any], /) -> None: ...
    def state(self) -> dict[str, Any]: ...

class LinearRegression:
    moments: Moments
    solution: Solution
    def __init__(self, options: Options, data: Table, descent: Descent | None, /) -> None: ...
    @staticmethod
    def of_moments(
        options: Options, moments: Moments, solution: Solution | None, descent: Descent | None, /
    ) -> LinearRegression: ...
    def coef(self, flat: bool, /) -> _Floats: ...
    def predict(self, data: Table, reading: Options, flat: bool, /) -> _Floats: ...

class Estimability:
    def __init__(self, model: LinearRegression, /) -> None: ...
    def check(self, data: Table, reading: Options, /) -> NDArray[np.bool_]: ...

class Inference:
    def __init__(self, model: LinearRegression, target: int, /) -> None: ...
    def summary(self) -> dict[str, Any]: ...
    def dependencies(self) -> list[Dependency]: ...
    def prediction_errors(self, data: Table, new: bool, reading: Options, /) -> _Floats: ...

class Sandwich:
    def __init__(self, inference: Inference, kind: int, /) -> None: ...
    def add(self, data: Table, groups: NDArray[Any] | None, /) -> None: ...
    def summary(self) -> dict[str, Any]: ...

def arrow_column(source: object, /) -> Column | None: ...
def sparse_columns(
    values: NDArray[Any], row_numbers: NDArray[Any], starts: NDArray[Any], rows: int, /
) -> list[Column]: ...
def same_values(first: Any, second: Any, /) -> bool: ...
def word_missing_values_by(word: Callable[[str], str], /) -> None: ...
def check_width(columns: int, /) -> None: ...
def moments_of(data: Table, options: Options, /) -> Moments: ...
def r2_score(data: Table, options: Options, /) -> float: ...
def r2_of_moments(moments: Moments, /) -> float: ...
def select_ridge(
    data: Table, cv: int | Iterator[tuple[Any, Any]], ridges: list[float], options: Options, /
) -> tuple[LinearRegression, float, _Floats, _Floats]: ...
def default_threads() -> int: ...
def instruction_set() -> str: ...
