"""scikit-learn's estimator protocol, without scikit-learn."""

import copy
import inspect
from typing import Any, Self


def _defaults(estimator_class: type) -> dict[str, Any]:
    return {p.name: p.default for p in inspect.signature(estimator_class).parameters.values()}


# Other libraries' parameters, with those of ours that may be meant.
_OUR_NAMES = {
    "alpha": ("ridge", "learning_rate", "ridges", "alphas"),
    "alphas": ("ridges", "alpha"),
    "ridge": ("ridges",),
    "lr": ("learning_rate",),
    "eta0": ("learning_rate",),
    "max_iter": ("epochs",),
    "n_jobs": ("n_threads",),
    "normalize": ("standardize",),
    "intercept": ("fit_intercept",),
}


def _advice(estimator_class: type, name: str) -> str:
    """What to use in place of a parameter that the class lacks, if that is known."""
    valid = _defaults(estimator_class)
    meant = [f"{ours}=" for ours in _OUR_NAMES.get(name, ()) if ours in valid]
    if name in valid or not meant:
        return ""
    if len(meant) > 1:
        return "Use ridge= for a penalty, or learning_rate= for the step of gradient descent."
    return f"Use {meant[0]} instead."


class Regressor:
    """Its parameters are its constructor's arguments, stored unchanged under their own names."""

    def __new__(cls, *_: Any, **params: Any) -> Self:
        for name in params.keys() & _OUR_NAMES.keys() if params else ():
            if advice := _advice(cls, name):
                raise TypeError(f"{cls.__name__} has no parameter {name!r}. {advice}")
        return super().__new__(cls)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in _defaults(type(self))}

    def set_params(self, **params: Any) -> Self:
        """Change the constructor's arguments. They are checked when they are next used."""
        valid = _defaults(type(self))
        for name in params.keys() - valid.keys():
            raise ValueError(
                f"Invalid parameter {name!r} for estimator {self!r}. "
                + (_advice(type(self), name) or f"Valid parameters are: {list(valid)}.")
            )
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = _defaults(type(self))
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name])
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True, multi_output=True),
            regressor_tags=RegressorTags(),
            input_tags=InputTags(sparse=True, allow_nan=getattr(self, "missing", "") == "drop"),
        )

    def get_metadata_routing(self) -> Any:
        """Which methods want `sample_weight`, when scikit-learn's metadata routing is on."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if (request := vars(self).get("_metadata_request")) is not None:
            return copy.deepcopy(request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in (request.fit, request.score):
            method.add_request(param="sample_weight", alias=None)
        return request

    def set_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """Ask metadata routing for weights in `fit`, or decline them."""
        return self._request("fit", sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Ask metadata routing for weights in `score`, or decline them."""
        return self._request("score", sample_weight)

    def _request(self, method: str, alias: bool | str | None) -> Self:
        self._metadata_request = self.get_metadata_routing()  # the name that `clone` copies
        getattr(self._metadata_request, method).add_request(param="sample_weight", alias=alias)
        return self
