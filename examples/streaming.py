"""A million rows in batches, with the model saved and resumed halfway."""

import fastols

model = fastols.LinearRegression()
for day in range(10):
    model.partial_fit(*fastols.datasets.make_lifespan(100_000, seed=day))
    if day == 4:
        model.save("lifespan.fastols")
        model = fastols.load("lifespan.fastols")
print(model.summary())
