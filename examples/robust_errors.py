"""A regression with a category, written up with clustered standard errors."""

import numpy as np
import pandas as pd

import fastols

rng = np.random.default_rng(0)
pupils = pd.DataFrame(
    {
        "school": rng.integers(0, 40, 2000),
        "hours": rng.uniform(0, 10, 2000),
        "track": rng.choice(["arts", "science", "trade"], 2000),
    }
)
luck = rng.normal(0, 4, 40)[pupils.school] + rng.normal(0, 5, 2000)  # partly shared by a school
pupils["mark"] = 50 + 2 * pupils.hours + 3 * (pupils.track == "science") + luck

model = fastols.LinearRegression().fit(pupils[["hours", "track", "mark"]], "mark")
summary = model.summary(pupils, "mark", cov="cluster", groups="school")
print(summary)
fastols.plot.coefficients(summary).savefig("coefficients.png")
