"""What must not change a prediction. FASTOLS_CASES sets the number of random tables."""

import os

import numpy as np
import pandas as pd
import pytest

import containers
from fastols import LinearRegression

CASES = int(os.environ.get("FASTOLS_CASES", 150))
GROUPS = 5


def draw(rng):
    """A table with offsets, times, gaps, rare levels and perhaps dependent columns; and options."""
    rows = int(rng.choice([40, 200, 3000]))
    town = rng.choice([*"abcde"], rows, p=rng.dirichlet([2] * 5))
    x = rng.normal(size=rows)
    columns = {
        "town": town,
        "shift": rng.choice(["day", "night"], rows),
        "x": x * 10 ** rng.uniform(-3, 3),
        "near": x + 10 ** rng.uniform(-4, 0) * rng.normal(size=rows) + rng.choice([0, 1e3]),
        "count": rng.integers(999, size=rows) + rng.choice([0, 17 * 10**17]),
        "time": np.datetime64("2030-01-01", "us")
        + np.sort(rng.integers(10 ** rng.integers(3, 14), size=rows)).astype("m8[us]"),
    }
    options = {"missing": "drop", "fit_intercept": bool(rng.random() < 0.8)}
    options |= [
        {},
        {"ridge": 10 ** rng.uniform(-3, 3)},
        {"singular": "drop"},
        {"singular": "min_norm"},
    ][rng.integers(4)]
    if options.keys() & {"ridge", "singular"}:
        columns["tax"] = pd.Series(town).map(
            dict(zip("abcde", rng.integers(9, size=5), strict=True))
        )
        columns["region"] = np.where(np.isin(town, ["a", "b"]), "north", "south")
    if not options["fit_intercept"]:  # far offsets would be the constant, to within 1e-12
        del columns["time"]
        columns["count"] %= 10**6
    data = pd.DataFrame(columns).sample(frac=1, axis=1, random_state=rng)
    data["y"] = x + 3 * (town == "a") + rng.normal(size=rows)
    data["w"] = rng.uniform(0.5, 2, rows)
    for name in ("x", "town"):
        data.loc[rng.random(rows) < 0.03, name] = None
    return data, options


def respelled(data, rng):
    names = dict(zip("abcde", rng.permutation([*"VWxyz"]).tolist(), strict=True))
    return data.assign(town=data.town.map(names), shift=data["shift"].replace("day", "sunlit"))


def declared(data, rng):
    return data.assign(town=pd.Categorical(data.town, rng.permutation([*"abcdefg"]).tolist()))


def fit_in_batches(data, options, rng):
    first, *rest = np.split(np.arange(len(data)), np.sort(rng.integers(30, len(data), 3)))
    model = LinearRegression(**options | {"singular": "drop"}).fit(data.iloc[first], "y", "w")
    for rows in rest:
        model.partial_fit(data.iloc[rows], "y", "w")
    return model.set_params(**options)


def check(seed):
    rng = np.random.default_rng(seed)
    data, options = draw(rng)
    model = LinearRegression(**options).fit(data, "y", "w")
    fitted = data.dropna()
    expected = model.predict(fitted)
    spreads = [1.0 if "[" in name else _spread(fitted[name]) for name in model.term_names_]
    largest = max(np.max(np.abs(model.coef_) * spreads), np.max(np.abs(expected)))

    def assert_same(other, rows=fitted):
        digits = min(11, 27 - 2 * np.log10(max(model.condition_, other.condition_)))
        assert np.max(np.abs(other.predict(rows) - expected)) <= 10**-digits * largest, seed

    def fit(table):
        return LinearRegression(**options).fit(table, "y", "w")

    for change in (respelled, declared):
        changed = change(data, rng)
        assert_same(fit(changed), changed.dropna())
    assert_same(fit(data.sample(frac=1, random_state=rng)))
    assert_same(fit(containers.ALL[rng.choice(list(containers.ALL))](data)))
    assert_same(fit_in_batches(data, options, rng))


def _spread(column):
    width = column.max() - column.min()
    return width / pd.Timedelta(days=1) if isinstance(width, pd.Timedelta) else width


@pytest.mark.parametrize("group", range(GROUPS))
def test_spelling_order_container_and_batches_change_no_prediction(group):
    for seed in range(group, CASES, GROUPS):
        check(seed)
