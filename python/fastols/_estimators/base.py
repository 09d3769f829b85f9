"""What LinearRegression and RidgeCV share: everything that follows a fit."""

import os
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastols._common.errors import as_attribute_error, not_fitted
from fastols._data import streams
from fastols._data.arrays import Floats
from fastols._data.categories import Level
from fastols._data.inputs import Batch
from fastols._estimators.protocol import Regressor
from fastols._model.named_model import Fit
from fastols._model.options import Plan
from fastols._model.sums import Sums
from fastols._results import score

if TYPE_CHECKING:
    from fastols._results.summary import Summary


class Estimator(Regressor):
    _state: Fit | Sums | None = None  # Sums after partial_fit or merge
    _last_solve: tuple[Sums, Fit] | None = None

    def _plan(self) -> Plan:
        raise NotImplementedError

    @property
    def _sums(self) -> Sums:
        state = self._state
        if state is None:
            raise not_fitted(self)
        return state.sums if isinstance(state, Fit) else state

    @property
    def _fit(self) -> Fit:
        state = self._state
        if isinstance(state, Fit):
            return state
        # Sums stay sums, so that reading a result changes nothing: the present parameters apply.
        sums, plan, last = self._sums, self._plan(), self._last_solve
        if (
            last is None
            or last[0] is not sums
            or not last[1].plan.settings.solves_like(plan.settings)
        ):
            last = self._last_solve = sums, Fit.of_sums(sums, plan)
        return last[1]

    @property
    def _results(self) -> Fit:
        """`_fit` for attributes, of which a model that cannot be solved has none."""
        try:
            return self._fit
        except ValueError as error:
            raise (
                error if isinstance(error, AttributeError) else as_attribute_error(error)
            ) from None

    def predict(self, X: Any) -> Floats:
        """ŷ = XW + b, of shape (rows,) or (rows, targets). A frame's columns are matched by name.

        For a Dask collection the result is a lazy one.
        """
        fit, reading = self._fit, self._plan()
        if not streams.is_batched(X):
            return fit.predict(Batch(X), reading)
        if streams.is_dask(X):
            from fastols._data import dask

            lazy: Floats = dask.predict(fit, X, reading)
            return lazy
        streams.check_order_is_fixed(X)
        batches = streams.split(Batch(X), fit.schema)
        return np.concatenate([fit.predict(batch, reading) for batch in batches])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the predictions for X. It is centred, with or without an intercept."""
        return score.score(self._fit, Batch(X, y, sample_weight), self._plan())

    def summary(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        cov: str = "classical",
        groups: Any = None,
        target: int | str | None = None,
    ) -> "Summary":
        """Standard errors, tests and the statistics of the fit.

        The classical errors need no data. `cov="HC0"` to `"HC3"`, and `cov="cluster"` with
        `groups`, need the X, y and weights that were fitted. `target` picks one of several.
        """
        from fastols._results import inference

        return inference.summarise(self._fit, Batch(X, y, sample_weight, groups), cov, target)

    def predict_interval(
        self,
        X: Any,
        kind: str = "prediction",
        level: float = 0.95,
        *,
        target: int | str | None = None,
    ) -> tuple[Floats, Floats]:
        """Lower and upper bounds for a new y of weight 1 or, with kind="confidence", its mean."""
        from fastols._results import inference

        return inference.intervals(self._fit, X, kind, level, target, self._plan())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file, for `fastols.load`. An existing file is replaced whole."""
        from fastols._storage import archive

        archive.save(self, path)

    def __getstate__(self) -> dict[str, Any]:
        from fastols._storage import archive

        return archive.pickle_state(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        from fastols._storage import archive

        archive.unpickle(self, state)

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None

    @property
    def coef_(self) -> Floats:
        """W, read-only: of shape (terms,), or (targets, terms) if y had two dimensions."""
        fit = self._results
        return fit.core.coef(fit.schema.flat)

    @property
    def intercept_(self) -> Any:
        """b: a float, or of shape (targets,) if y had two dimensions."""
        fit = self._results
        intercept = fit.core.solution.intercept
        return intercept[0] if fit.schema.flat else intercept

    @property
    def term_names_(self) -> list[str]:
        """The names of the entries of `coef_`, such as "age" and "region[northwest]"."""
        return self._results.names_of(self._results.core.solution.terms)

    @property
    def dropped_terms_(self) -> list[str]:
        """The terms that are linear combinations of others."""
        return self._results.names_of(self._results.core.solution.dependent)

    @property
    def rank_(self) -> int:
        """The number of independent terms, the intercept not counted."""
        return self._results.core.solution.rank

    @property
    def condition_(self) -> float:
        """An estimate of the condition number of the centred, unit-scaled, independent terms."""
        return self._results.core.solution.condition

    @property
    def digits_(self) -> float:
        """The correct digits that the closed form can promise, against its largest term."""
        return self._results.core.solution.digits

    @property
    def n_obs_(self) -> int:
        """The rows that were used: complete, and of positive weight."""
        return self._sums.moments.rows

    @property
    def n_missing_(self) -> int:
        """The incomplete rows that missing="drop" left out."""
        return self._sums.moments.missing_rows

    @property
    def n_features_in_(self) -> int:
        """The columns of X, before categories are expanded."""
        return self._sums.schema.n_features

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of those columns, if X was a frame."""
        return _as_names(self._sums.schema.names, "X")

    @property
    def target_names_in_(self) -> NDArray[np.object_]:
        """The names of the targets, if y had any."""
        return _as_names(self._sums.schema.target_names, "y")

    @property
    def categories_(self) -> dict[str, list[Level]]:
        """For each categorical column, the levels that had rows; the baseline first."""
        fit = self._results
        return {
            fit.schema.name(position): [levels[code] for code in np.flatnonzero(shares)]
            for position, shares in fit.shares.items()
            for levels in [fit.schema.categories[position].levels]
        }


def _as_names(names: tuple[str, ...] | None, what: str) -> NDArray[np.object_]:
    if not names or names == tuple(map(str, range(len(names)))):  # pandas' default labels
        raise AttributeError(f"The {what} of this fit had no column names.")
    return np.array(names, dtype=object)
