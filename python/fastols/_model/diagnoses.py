"""What a solve has to say, in the user's names for columns and arguments."""

import numpy as np

from fastols import _core
from fastols._common.advice import Message, Use
from fastols._common.errors import ConvergenceWarning, SingularMatrixError, listing, warn
from fastols._data.schema import Schema
from fastols._model.options import Options


def describe(term: str, on: list[str], absorbs: bool) -> str:
    if absorbs:
        how = f"a linear function of {listing(on)} and" if on else "absorbed by"
        return f"{term!r} is {how} the effects"
    return f"{term!r} is a linear function of {listing(on)}" if on else f"{term!r} is constant"


def rounding_note(dependencies: list[_core.Dependency], names: list[str]) -> str:
    """Which of them might not hold if the values had more digits; empty if none."""
    rounded = [each for each in dependencies if each.rounding]
    if not rounded:
        return ""
    epsilon = max(each.rounding for each in rounded)
    dtype = next(
        name for name in ("float16", "float32", "float64") if epsilon >= np.finfo(name).eps
    )
    remedy = "with their offsets taken off" if dtype == "float64" else "in float64"
    return (
        f"For {listing(names[each.column] for each in rounded)} that holds only to within the "
        f"rounding of {dtype}: if the difference is real, compute the columns {remedy}."
    )


def singular_error(
    schema: Schema,
    examples: list[_core.Dependency],
    count: int,
    is_intercept: bool,
    rows: int,
    parameters: int,
) -> SingularMatrixError:
    names, absorbs = schema.column_names(), bool(schema.levels)
    causes = [
        describe(names[each.column], [names[i] for i in each.on], absorbs) for each in examples
    ]
    if count > len(examples):
        causes.append(f"so are {count - len(examples)} more columns")
    if rows < parameters:
        causes.insert(0, f"there are only {rows} sample(s) for {parameters} coefficients")
    advice = Message(
        Use("singular", "drop"),
        " to give such columns the coefficient 0, ",
        Use("singular", "min_norm"),
        " for the minimum-norm solution, or a ridge penalty.",
    )
    if is_intercept:
        own = Use("fit_intercept", False)
        advice = Message(own, " if that column is your intercept. Otherwise pass ", advice)
    note = rounding_note(examples, names)
    lead = f"{note} Otherwise pass " if note else "Pass "
    message = Message(f"X'X is singular: {'; '.join(causes)}. {lead}", advice)
    return SingularMatrixError(message, (names[each.column] for each in examples))


def under_identified(schema: Schema, endogenous: list[int], instruments: list[int]) -> ValueError:
    names = schema.column_names()
    needed, given = (listing(names[j] for j in columns) for columns in (endogenous, instruments))
    beyond = f"beyond the exogenous terms{' and the effects' * bool(schema.levels)}"
    cause = f"the instruments {given} do not predict each of {needed} in a way of its own, {beyond}"
    if len(instruments) < len(endogenous):
        cause = (
            f"it has {len(endogenous)} endogenous column(s), {needed}, but only {len(instruments)} "
            f"instrument(s) that vary {beyond}{f': {given}' * bool(instruments)}"
        )
    return ValueError(f"The model is under-identified: {cause}. Add instruments in the brackets.")


def warn_of_solver(core: _core.LinearRegression, options: Options) -> None:
    parameters = options.parameters
    if parameters.get("solver") == "gd":
        _warn_if_short(core.solution, parameters["tol"], parameters["learning_rate"] == "auto")
    elif options.unused:
        cause = f"The closed form does not use {' or '.join(options.unused)}."
        warn(UserWarning(Message(cause, " For gradient descent, pass ", Use("solver", "gd"), ".")))


def _warn_if_short(solution: _core.Solution, tol: float, is_automatic: bool) -> None:
    """A `tol` that is met on the way is what the user asked for. Any other early end is not."""
    if solution.converged:
        return
    epochs, met_tol = len(solution.loss), solution.loss[-1] < tol
    if met_tol and epochs > 1:
        return
    if met_tol:
        cause = f"took no step, as its first loss, {solution.loss[0]:.3g}, is below tol"
        remedy = Message("Pass ", Use("tol", 0))
    else:
        cause = f"did not reach the least-squares solution in {epochs} epochs"
        remedy = Message("Raise epochs")
    other = Use("solver", "ldlt") if is_automatic else Use("learning_rate", "auto")
    gap = f"Its predictions are {solution.distance:.3g} from the optimum's, as a root mean square."
    message = Message(f"Gradient descent {cause}. {gap} ", remedy, ", or use ", other, ".")
    warn(ConvergenceWarning(message))
