"""fastols as the last step of a scikit-learn pipeline."""

from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import fastols

X, y = fastols.datasets.make_lifespan()
# The square of a 0/1 column repeats it, so ask for scikit-learn's answer to singular data.
model = fastols.LinearRegression(singular="min_norm")
pipeline = make_pipeline(PolynomialFeatures(2, include_bias=False), StandardScaler(), model)
search = GridSearchCV(pipeline, {"linearregression__ridge": [0, 0.1, 1, 10, 100]}).fit(X, y)
print(f"{search.best_params_}: R² {search.best_score_:.3f}")
