"""What all estimators share: everything that follows a fit."""

import dataclasses
import functools
import operator
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fastols._common.errors import as_attribute_error, not_fitted
from fastols._common.signposts import Signposted
from fastols._data import streams
from fastols._data.arrays import Floats
from fastols._data.categories import Level
from fastols._data.inputs import Inputs
from fastols._data.shorthand import as_table
from fastols._estimators.protocol import Regressor
from fastols._model.named_model import NamedModel
from fastols._model.options import Options
from fastols._results import predictions, score

if TYPE_CHECKING:
    from fastols._results.influence import Influence
    from fastols._results.summary import Summary


@functools.cache
def _options_reader(kind: Any) -> Callable[[object], Options]:
    """A function from an estimator of this class to its options."""
    fields = dataclasses.fields(kind)
    names = [field.name for field in fields if field.init and field.name not in kind._not_options]
    values_of = operator.attrgetter(*names)

    @functools.lru_cache(maxsize=64, typed=True)  # checking them takes as long as a small fit
    def checked(*values: Any) -> Options:
        return Options(dict(zip(names, values, strict=True)) | kind._fixed_options)

    def read(estimator: object) -> Options:
        try:
            return checked(*values_of(estimator))
        except TypeError:  # not hashable, so not valid either: let the checks say which
            return checked.__wrapped__(*values_of(estimator))

    return read


class Estimator(Regressor, Signposted):
    """A subclass is a dataclass, whose fields are its parameters. They reach the core by name, and
    one that an older pickle lacks keeps its default."""

    _stored_as: ClassVar[str]  # its name in saved models
    _not_options: ClassVar[tuple[str, ...]] = ()  # parameters that the estimator itself uses
    _fixed_options: ClassVar[dict[str, Any]] = {}

    _signposts: ClassVar[dict[str, str]] = {
        "params": "coef_by_name_ and intercept_",
        "coef": "coef_",
        "intercept": "intercept_",
        "alpha_": "ridge_, of a RidgeCV",
        "bse": "summary().stderr",
        "tvalues": "summary().t",
        "pvalues": "summary().p",
        "rsquared": "summary().r2",
        "conf_int": "summary().conf_int",
        "resid": "y - predict(X)",
        "fittedvalues": "predict(X)",
    }

    _model: NamedModel | None = None

    def _options(self) -> Options:
        kind: Any = type(self)
        return _options_reader(kind)(self)

    def _fitted(self) -> NamedModel:
        if self._model is None:
            raise not_fitted(self)
        return self._model

    def _solved(self) -> NamedModel:
        """The model under the present parameters."""
        model, options = self._fitted(), self._options()
        if model.options is not options:
            stale, model = model, model.with_options(options)
            if self._model is stale:  # unless another thread has fitted meanwhile
                self._model = model
        return model.solved()

    def _results(self) -> NamedModel:
        """`_solved` for attributes, of which a model that cannot be solved has none."""
        model = self._fitted()
        try:
            return self._solved() if model.core.solves_on_demand else model
        except ValueError as error:
            raise as_attribute_error(error) from None

    def _inputs(self, X: Any, y: Any = None, sample_weight: Any = None) -> Inputs:
        return Inputs(as_table(X, self._fitted().schema), y, sample_weight)

    def predict(self, X: Any) -> Floats:
        """ŷ = XW + b, of shape (rows,) or (rows, targets). A frame's columns are matched by name.

        X may also be a dict for one row, a list of those, or a dict of columns. For a Dask
        collection the result is a lazy one.
        """
        model = self._solved()
        if streams.is_batched(X := as_table(X, model.schema)):
            return predictions.predict_batches(model, X)
        return model.predict(Inputs(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """R² of the predictions for X. It is centred, with or without an intercept."""
        model = self._solved()
        return score.score(model, model.with_target(self._inputs(X, y, sample_weight)))

    def summary(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        cov: str = "classical",
        groups: Any = None,
        lags: int | None = None,
        time: Any = None,
        unit: Any = None,
        counts: bool | None = None,
        target: int | str | None = None,
    ) -> Summary:
        """Standard errors, tests and the statistics of the fit.

        The classical errors need no data. The others need the X, y and weights that were fitted;
        y and the weights may be left out together if the fit named them.

        Parameters
        ----------
        cov : "classical", "HC0" to "HC3", "cluster" or "HAC".
        groups : for "cluster", each row's label or the name of their column; or a list of those.
        lags, time, unit : for "HAC", the last lag that counts; each row's period number, by
            default its position; and in a panel its unit.
        counts : whether each row stands for as many rows as its weight says. The summary's
            `model` remembers that.
        target : one of several, by name or position.
        """
        inputs = self._inputs(X, y, sample_weight)._replace(groups=groups, time=time, unit=unit)
        return self._summary(inputs, cov, lags, counts, target)

    def _summary(
        self,
        inputs: Inputs,
        cov: str,
        lags: int | None,
        counts: bool | None,
        target: int | str | None,
    ) -> Summary:
        from fastols._results import inference  # it imports SciPy, which is slow to load

        model = self._solved().counting(counts)
        twin = object.__new__(type(self))  # which a later fit of this one leaves as it is
        vars(twin).update(vars(self), _model=model)
        return inference.summarise(twin, model, model.as_fitted(inputs), cov, lags, target)

    def influence(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, target: int | str | None = None
    ) -> Influence:
        """The residual, leverage and influence of each of the rows that were fitted."""
        from fastols._results.influence import influence_of

        model = self._solved()
        return influence_of(model, model.as_fitted(self._inputs(X, y, sample_weight)), target)

    def predict_interval(
        self,
        X: Any,
        kind: str = "prediction",
        level: float = 0.95,
        *,
        target: int | str | None = None,
    ) -> tuple[Floats, Floats]:
        """Lower and upper bounds, each of shape (rows,), for a new y of weight 1 or, with
        kind="confidence", for its mean."""
        return predictions.intervals(self._solved(), self._inputs(X).X, kind, level, target)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file, for `fastols.load`. An existing file is replaced whole."""
        from fastols._storage import archive  # it imports zipfile, which is slow to load

        state = self._state()
        state["attributes"].pop("_metadata_request", None)  # scikit-learn's own object
        archive.write(path, {"class": self._stored_as, **state})

    def _state(self) -> dict[str, Any]:
        attributes = dict(vars(self))
        model = attributes.pop("_model", None)
        return {"attributes": attributes, **(model.state() if model else {})}

    def _restore(self, state: dict[str, Any]) -> Self:
        vars(self).update(state["attributes"])
        if "moments" in state:  # the parameters are checked when they are first used
            self._model = NamedModel.of_state(state, Options({}))
        return self

    def __getstate__(self) -> dict[str, Any]:
        from fastols._storage import archive

        return archive.for_pickle(self._state())

    def __setstate__(self, state: dict[str, Any]) -> None:
        from fastols._storage import archive

        self._restore(archive.from_pickle(state))

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    @property
    def coef_(self) -> Floats:
        """W, read-only: of shape (terms,), or (targets, terms) if y had two dimensions."""
        model = self._results()
        return model.core.coef(model.schema.flat)

    @property
    def intercept_(self) -> Any:
        """b: a float, or of shape (targets,) if y had two dimensions."""
        model = self._results()
        intercept = model.core.solution.intercept
        return intercept[0] if model.schema.flat else intercept

    @property
    def term_names_(self) -> list[str]:
        """The names of the entries of `coef_`, such as "age" and "region[northwest]"."""
        model = self._results()
        return model.names_of(model.core.solution.terms)

    @property
    def coef_by_name_(self) -> dict[str, Any]:
        """`coef_` under `term_names_`: for each a float, or of shape (targets,)."""
        coef = self.coef_
        return dict(zip(self.term_names_, coef.tolist() if coef.ndim == 1 else coef.T, strict=True))

    @property
    def dropped_terms_(self) -> list[str]:
        """The terms that are linear combinations of others."""
        model = self._results()
        if count := model.core.solution.unnamed_dependent:
            raise AttributeError(
                f"{count:,} terms depend on others, but a minimum-norm fit of so wide an X does "
                "not find which. To name them, fit with singular='drop', which takes up to 20,000 "
                "columns."
            )
        return model.names_of(model.core.solution.dependent)

    @property
    def rank_(self) -> int:
        """The number of independent terms, the intercept not counted."""
        return self._results().core.solution.rank

    @property
    def condition_(self) -> float:
        """An estimate of the condition number of the centred, unit-scaled, independent terms."""
        return self._results().core.solution.condition

    @property
    def digits_(self) -> float:
        """The correct digits that the closed form can promise, against its largest term."""
        return self._results().core.solution.digits

    @property
    def n_obs_(self) -> int:
        """The rows that were used: complete, and of positive weight."""
        return self._fitted().core.moments.rows

    @property
    def n_missing_(self) -> int:
        """The incomplete rows that missing="drop" left out."""
        return self._fitted().core.moments.missing_rows

    @property
    def n_singletons_(self) -> int:
        """The rows that were left out because they were alone in an absorbed level."""
        return self._fitted().core.moments.singletons

    @property
    def fixed_effects_(self) -> dict[str, dict[Any, Any]]:
        """For each absorbed factor the effect of each level: a float, or of shape (targets,).

        The first factor carries the constant, and each other has the mean 0 over the fitted rows.
        """
        return {name: dict(effects) for name, effects in self._results().fixed_effects.items()}

    @property
    def n_features_in_(self) -> int:
        """The columns of X, before categories are expanded."""
        schema = self._fitted().schema
        return len(schema.columns or ()) if schema.formula else schema.n_features

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of those columns, if X was a frame. Those of `coef_` are `term_names_`."""
        return _as_names(self._fitted().schema.columns, "X")

    @property
    def target_names_in_(self) -> NDArray[np.object_]:
        """The names of the targets, if y had any."""
        return _as_names(self._fitted().schema.target_names, "y")

    @property
    def categories_(self) -> dict[str, list[Level]]:
        """For each categorical column, the levels that had rows; the baseline first."""
        model = self._results()
        return {
            model.schema.name(position): [levels[code] for code in np.flatnonzero(shares)]
            for position, shares in model.shares.items()
            for levels in [model.schema.categories[position].levels]
        }


def _as_names(names: tuple[str, ...] | None, what: str) -> NDArray[np.object_]:
    if not names or names == tuple(map(str, range(len(names)))):  # pandas' default labels
        raise AttributeError(f"The {what} of this fit had no column names.")
    return np.array(names, dtype=object)
