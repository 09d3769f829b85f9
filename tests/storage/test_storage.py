"""Saved models and pickles. The files in fixtures/ were written by released versions: keep them."""

import copy
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import fastols
from fastols import LinearRegression, RidgeCV
from fastols._storage import archive
from helpers import assert_close, problem, theta

FIXTURES = Path(__file__).with_name("fixtures")
ROWS = pd.DataFrame(
    {
        "size": [50, 65, 80, 95, 110, 140, 70, np.nan, 85, 120],
        "town": ["Århus", "北京", "Lima", "Lima", "Århus", "北京", "Lima", "Lima", "Århus", "北京"],
        "price": [152, 224, 218, 331, 339, 457, 201, 300, 270, 399],
        "weight": [1, 2, 1, 0.5, 1, 3, 1, 1, 2, 1],
    }
)


def through_file(model, folder):
    model.save(folder / "model.fastols")
    return fastols.load(folder / "model.fastols")


@pytest.fixture(params=["file", "pickle", "deepcopy"])
def round_trip(request, tmp_path):
    return {
        "file": lambda model: through_file(model, tmp_path),
        "pickle": lambda model: pickle.loads(pickle.dumps(model)),
        "deepcopy": copy.deepcopy,
    }[request.param]


@pytest.mark.parametrize("solver", ["ldlt", "gd"])
def test_a_stored_model_is_whole(round_trip, solver):
    model = LinearRegression(solver, missing="drop", n_threads=np.int64(1)).fit(
        ROWS[:8], "price", "weight"
    )
    stored = round_trip(model)
    assert stored.get_params() == model.get_params()
    assert stored.loss_history_.tolist() == model.loss_history_.tolist()
    assert stored.predict(ROWS).tobytes() == model.predict(ROWS).tobytes()
    assert str(stored.summary()) == str(model.summary())
    for each in (model, stored):
        each.partial_fit(ROWS[8:], "price", "weight")
    assert theta(stored).tobytes() == theta(model).tobytes()


def test_unfitted_unsolved_and_reconfigured_models(round_trip):
    assert repr(round_trip(LinearRegression(ridge=2))) == "LinearRegression(ridge=2)"
    singular_so_far = round_trip(LinearRegression().partial_fit([[1]], [3]))
    assert theta(singular_so_far.partial_fit([[2]], [5])).tolist() == [1, 2]
    changed = round_trip(LinearRegression(ridge=5).fit(*problem(20, 2)).set_params(ridge=0))
    assert "ridge penalty" in str(changed.summary())


@pytest.mark.parametrize("cv", [3, KFold(3), [(np.arange(20), range(20, 30))]])
def test_ridge_cv(round_trip, cv):
    X, y = problem(30, 3)
    model = RidgeCV(np.array([0.1, 9]), cv).fit(X, np.c_[y, -y])
    stored = round_trip(model)
    assert (type(stored), stored.ridge_) == (RidgeCV, model.ridge_)
    assert stored.cv_mse_.tolist() == model.cv_mse_.tolist()
    assert stored.predict(X).tolist() == model.predict(X).tolist()


def test_size_does_not_grow_with_the_rows():
    small, large = (
        len(pickle.dumps(LinearRegression().fit(*problem(n, 3)))) for n in (10**3, 10**6)
    )
    assert large <= small + 2 < 4000  # the row count takes two more bytes


@pytest.mark.parametrize("name", ["v1.fastols", "v1.pickle", "v2.fastols", "v2.pickle"])
def test_each_version_opens(name):
    path = FIXTURES / name
    model = fastols.load(path) if path.suffix == ".fastols" else pickle.loads(path.read_bytes())
    fresh = LinearRegression(missing="drop").fit(ROWS[:8], "price", "weight")
    assert model.term_names_ == ["size", "town[Århus]", "town[北京]"]
    assert_close(model.predict(ROWS[:7]), fresh.predict(ROWS[:7]))
    unnamed = " by weight" * name.startswith("v1")  # it did not keep that name
    assert str(model.summary()) == str(fresh.summary()).replace(unnamed, "", 1)
    model.partial_fit(ROWS[8:], "price", "weight")
    assert_close(theta(model), theta(fresh.fit(ROWS, "price", "weight")))


FORMULA = "log(price) ~ C(town, ref='Lima') / sqrt(size) + I(size / 10 > 9) - 1"


def test_a_formula_and_its_summary_of_version_2_open():
    fresh = fastols.ols(FORMULA, ROWS, weights="weight", cov="HC1")
    model = fastols.load(FIXTURES / "v2_formula.fastols")
    assert_close(model.predict(ROWS[:7]), fresh.model.predict(ROWS[:7]))
    assert_close(model.summary(ROWS, cov="HC1").stderr, fresh.stderr, 1e-8)
    summary = pickle.loads((FIXTURES / "v2_summary.pickle").read_bytes())
    assert str(summary) == str(fresh)
    assert summary.test("town[Lima]").f == pytest.approx(fresh.test("town[Lima]").f)


V1_CATEGORIES = pickle.loads((FIXTURES / "v1_categories.pickle").read_bytes())


@pytest.mark.parametrize("name", V1_CATEGORIES)
def test_version_1_predicts_what_it_did(name, round_trip):
    """Each entry is a pickled model, with the predictions and terms that its release gave."""
    pickled, predictions, terms = V1_CATEGORIES[name]
    new = pd.DataFrame(
        {"tax": [1.5, 9, 0], "town": [*"abc"], "size": [60, 70, 80], "kind": [*"xyx"]}
    )
    for model in (pickle.loads(pickled), round_trip(pickle.loads(pickled))):
        assert_close(model.predict(new), predictions)
        assert model.term_names_ == terms


def test_a_summary_pickled_by_version_1_opens():
    s = pickle.loads((FIXTURES / "v1_summary.pickle").read_bytes())
    for each in (s, pickle.loads(pickle.dumps(s))):
        assert (type(each), each.terms, each.dropped) == (
            fastols.Summary,
            ["intercept", "x", "z"],
            ["z"],
        )
        assert "Dependent on other terms: 'z'" in str(each)
        assert each.coef[1] == pytest.approx(14 / 8.75)


def test_a_parameter_that_a_pickle_lacks_takes_its_default():
    model = LinearRegression(ridge=2, missing="drop").fit(*problem(9, 1))
    del model.missing  # as if the pickle were older than the parameter
    stored = pickle.loads(pickle.dumps(model))
    assert repr(stored) == "LinearRegression(ridge=2)"
    with pytest.raises(ValueError, match="NaN"):
        stored.predict([[np.nan]])


def test_damage_is_refused_or_harmless(tmp_path):
    original = (FIXTURES / "v1.fastols").read_bytes()
    expected = str(fastols.load(FIXTURES / "v1.fastols").summary())
    flipped = (
        original[:i] + bytes([original[i] ^ 4]) + original[i + 1 :]
        for i in range(0, len(original), 13)
    )
    messages = []
    for content in [b"", b"a,b\n1,2\n", original[:-30], pickle.dumps(LinearRegression()), *flipped]:
        (tmp_path / "damaged").write_bytes(content)
        try:
            assert str(fastols.load(tmp_path / "damaged").summary()) == expected
        except ValueError as error:
            messages.append(str(error))
    assert len(messages) > 200
    assert all("is damaged, or is not a saved fastols model" in message for message in messages)


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    model = LinearRegression().fit(*problem(9, 1))
    with monkeypatch.context() as patch:
        patch.setattr(archive, "VERSION", 99)
        model.save(tmp_path / "future")
        pickled = pickle.dumps(model)
    with pytest.raises(ValueError, match=r"format 99.* Upgrade fastols"):
        fastols.load(tmp_path / "future")
    with pytest.raises(ValueError, match="format 99"):
        pickle.loads(pickled)


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError("No space left on device")

    (tmp_path / "model").write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        LinearRegression().fit(*problem(9, 1)).save(tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


V3 = {
    "v3_effects": (LinearRegression(), "price ~ [size ~ weight] | town"),
    "v3_lasso": (
        fastols.LassoCV(alphas=5, cv=2, bounds={"size": (0, None)}),
        "price ~ size + town",
    ),
    "v3_plain_lasso": (fastols.Lasso(3, positive=True), "price ~ size + town"),
    "v3_elastic_net": (fastols.ElasticNet(0.5, standardize=True), "price ~ size + town"),
    "v3_elastic_net_cv": (fastols.ElasticNetCV(l1_ratio=[0.5, 1], alphas=3, cv=2), "price ~ size"),
    "v3_ridge_cv": (RidgeCV([1, 10], cv=2), "price ~ size + town"),
}


@pytest.mark.parametrize("name", V3)
def test_version_3_opens(name):
    estimator, formula = V3[name]
    rows = ROWS.dropna()
    fresh = estimator.set_params(unseen="nan").fit(rows, formula)
    pickled = pickle.loads((FIXTURES / f"{name}.pickle").read_bytes())
    for model in (fastols.load(FIXTURES / f"{name}.fastols"), pickled):
        np.testing.assert_allclose(model.predict(rows), fresh.predict(rows), 1e-11)
        assert str(model.summary()) == str(fresh.summary())


def test_stored_groups_and_windows_open():
    groups = fastols.fit_by(ROWS, "price ~ size", ROWS.town.to_numpy(str), stats=True)
    windows = fastols.rolling(ROWS["size"].to_numpy(), ROWS.price.to_numpy(), 4, stats=True)
    for name, fresh in [("windows", windows), ("groups", groups)]:
        stored = pickle.loads((FIXTURES / f"v3_{name}.pickle").read_bytes())
        pd.testing.assert_frame_equal(stored.to_frame(), fresh.to_frame(), rtol=1e-10)
    np.testing.assert_allclose(*(each.predict(ROWS, ROWS.town) for each in (stored, groups)))
