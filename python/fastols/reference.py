"""The maths of fastols in plain NumPy: slow, readable, and what the tests compare against.

X has the shape (rows, features), and y (rows,) or (rows, targets).
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def _prepared(
    X: ArrayLike, y: ArrayLike, weights: ArrayLike | None
) -> tuple[Floats, Floats, Floats]:
    X, y = np.asarray(X, dtype=np.float64), np.asarray(y, dtype=np.float64)
    return X, y, np.ones(len(y)) if weights is None else np.asarray(weights, dtype=np.float64)


def closed_form(
    X: ArrayLike,
    y: ArrayLike,
    ridge: float = 0.0,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
) -> tuple[Any, Any]:
    """W and b, from (XᵀX + λI) W = Xᵀy on centred data."""
    X, y, w = _prepared(X, y, sample_weight)
    x_mean = np.average(X, axis=0, weights=w) * fit_intercept
    y_mean = np.average(y, axis=0, weights=w) * fit_intercept
    X, y = X - x_mean, y - y_mean
    W = np.linalg.solve((X.T * w) @ X + ridge * np.eye(X.shape[1]), (X.T * w) @ y)
    return W, y_mean - x_mean @ W


def gradient_descent(
    X: ArrayLike,
    y: ArrayLike,
    learning_rate: float,
    epochs: int = 5000,
    tol: float = 0.0,
    ridge: float = 0.0,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
) -> tuple[Floats, Any, Floats]:
    """W, b and the loss of each epoch. The loss is a mean, so `tol` suits any number of rows."""
    X, y, w = _prepared(X, y, sample_weight)
    m = w.sum()
    W, b = np.zeros((X.shape[1], *y.shape[1:])), np.zeros(y.shape[1:])
    losses = []
    for _ in range(epochs):
        error = X @ W + b - y
        weighted = (error.T * w).T
        losses.append((np.sum(weighted * error) + ridge * np.sum(W**2)) / m)
        if losses[-1] < tol:
            break
        W = W - learning_rate * (X.T @ weighted + ridge * W) / m
        b = b - learning_rate * weighted.sum(axis=0) / m * fit_intercept
    return W, b, np.array(losses)


def r2_score(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    """1 − Σ(y − ŷ)² / Σ(y − ȳ)², averaged over the targets."""
    y_pred, y, w = _prepared(y_pred, y_true, sample_weight)
    y_mean = np.average(y, axis=0, weights=w)
    return float(np.mean(1 - (w @ (y - y_pred) ** 2) / (w @ (y - y_mean) ** 2)))
