"""A model's coefficients by the terms that they belong to, as a table of ANOVA has them."""

from typing import NamedTuple

from fastols import _core
from fastols._model.named_model import NamedModel

# For each term's factors, the positions of its coefficients in a summary.
Effects = dict[tuple[str, ...], list[int]]


class Grouping(NamedTuple):
    effects: Effects
    baselines: dict[str, str]  # of the categories in which some term has no coefficient for one


def grouping_of(model: NamedModel) -> Grouping:
    schema, solution = model.schema, model.core.solution
    expansion, origins = schema.expansion, _core.origins(schema.design())
    found = Grouping({}, {})
    cells: dict[int, list[list[int]]] = {}
    for position, column in enumerate(solution.terms.tolist(), solution.has_intercept):
        term, levels = origins[column]
        factors = expansion.fitted[term].factors if expansion else (schema.name(term),)
        found.effects.setdefault(factors, []).append(position)
        if levels:
            cells.setdefault(term, []).append(levels)
    for term, levels_of_cells in cells.items():
        variables = expansion.variables[term] if expansion else (term,)
        categories = [at for at in variables if at in schema.categories]
        for at, used in zip(categories, zip(*levels_of_cells, strict=True), strict=True):
            if (first := int((model.shares[at] > 0).argmax())) not in used:
                found.baselines[schema.name(at)] = schema.categories[at].labels[first]
    return found
