"""Fit and apply scikit-learn's estimators."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastroc._errors import InputError, InputTypeError
from fastroc._extras import needs_extra
from fastroc._kernels.jit import Array


@dataclass(frozen=True)
class Model:
    """An estimator that is yet to be fitted, with the keywords by which it takes weights."""

    estimator: Any
    weight_keywords: tuple[str, ...]
    description: str

    @classmethod
    def read(
        cls, given: Any, imputes: bool, is_weighted: bool, rng: np.random.Generator
    ) -> "Model":
        with needs_extra("panel", "A panel"):
            from sklearn import base, impute, linear_model, pipeline, preprocessing, utils
        if given is None:
            steps = [preprocessing.StandardScaler(), linear_model.LogisticRegression(max_iter=1000)]
            given, description = (
                pipeline.make_pipeline(*steps),
                "scaled, penalised logistic regression",
            )
        elif (
            isinstance(given, type) or not hasattr(given, "get_params") or not hasattr(given, "fit")
        ):
            raise InputTypeError(
                "model", f"is {given!r}", "pass a scikit-learn estimator, such as `SVC()`"
            )
        else:
            description = type(_steps(given)[-1][1]).__name__
        estimator = base.clone(given)
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, int(rng.integers(2**32))))
        if imputes:
            imputer = impute.SimpleImputer(strategy="median", keep_empty_features=True)
            estimator = pipeline.Pipeline(
                [
                    ("medians", imputer),
                    *((name or "model", step) for name, step in _steps(estimator)),
                ]
            )
        takes = {
            name: hasattr(step, "fit") and utils.validation.has_fit_parameter(step, "sample_weight")
            for name, step in _steps(estimator)
        }
        if is_weighted and not [*takes.values()][-1]:
            raise InputError(
                "model", "takes no weights, and this design has them", "pass one whose `fit` does"
            )
        keywords = (f"{name}__" * bool(name) + "sample_weight" for name in takes if takes[name])
        return cls(estimator, tuple(keywords) if is_weighted else (), description)

    def fitted(self, values: Array, y: Array, weights: Array | None) -> Any:
        from sklearn.base import clone

        return clone(self.estimator).fit(
            values, y.astype(int), **dict.fromkeys(self.weight_keywords, weights)
        )


def _steps(estimator: Any) -> list[tuple[str, Any]]:
    return list(getattr(estimator, "steps", [("", estimator)]))


def predicted(fitted: Any, values: Array) -> Array:
    """The chance of being a case, or whatever else the estimator can rank subjects by."""
    if hasattr(fitted, "predict_proba"):
        return np.asarray(fitted.predict_proba(values)[:, 1])
    return np.ravel(getattr(fitted, "decision_function", fitted.predict)(values))


def linear_terms(fitted: Any) -> tuple[Array, float] | None:
    """A linear model's coefficients for the scores as they were measured, and its intercept."""
    from sklearn.preprocessing import StandardScaler

    *before, last = (step for name, step in _steps(fitted) if name != "medians")
    if not hasattr(last, "coef_") or not all(isinstance(step, StandardScaler) for step in before):
        return None
    slopes, intercept = np.ravel(last.coef_), float(np.ravel(last.intercept_)[0])
    for scaler in reversed(before):
        slopes = slopes / scaler.scale_ if scaler.with_std else slopes
        intercept -= float(slopes @ scaler.mean_) if scaler.with_mean else 0
    return slopes, intercept
