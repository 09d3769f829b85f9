"""The rows and columns that `fastols fit` hands to the estimator."""

from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import polars as pl

from fastols._data.formula import Parsed, columns_of
from fastols._data.inputs import parse_formula
from fastols._data.schema import Spellings
from fastols.cli.paths import column_names
from fastols.cli.survey import Survey, unfit_by_name_or_kind
from fastols.files import Scan


class _FeaturesChangedError(Exception):
    """The whole file calls for other features than its first rows did: fit again."""


class Training:
    """A source of batches that chooses its features while it is first read.

    The first batch nearly always gives the same choice as all rows do, and then one pass is enough.
    """

    def __init__(self, files: Scan, args: Namespace) -> None:
        self.weights = args.weights and files.resolve(args.weights)
        self.clusters = column_names(files, args.cluster)
        self.keys = column_names(files, args.by)
        self.estimated_rows = files.estimated_rows
        self.left_out: dict[str, str] = {}
        self.features: list[str] = []
        self.held_out = pl.DataFrame()
        self.absorbed: tuple[tuple[str, ...], ...] = ()
        self._factors: list[str] = []
        self._test_rows, self._allow_missing = args.test_rows, args.allow_missing
        self._is_surveyed = False

        named, excluded, self._categorical = (
            column_names(files, lists) for lists in (args.features, args.exclude, args.categorical)
        )
        self._is_automatic = not named and args.formula is None
        if args.formula is None:
            self.y = self.target = files.resolve(args.target)  # y is what the estimator is given
            self._targets = [self.target]
            self._candidates = [name for name in named or files.columns if name not in excluded]
        else:
            self._read_formula(files, args.formula, excluded)
        if twice := set(self._targets) & {*named, *self._categorical, *self.keys, self.weights}:
            raise ValueError(f"{min(twice)!r} is the target, so it cannot have another role.")
        if twice := set(self.keys) & {*named, self.weights}:
            raise ValueError(f"{min(twice)!r} is given to --by, so it cannot have another role.")
        self._numeric = list(filter(None, (*self._targets, self.weights)))
        self._roles = [*self._numeric, *self.clusters, *self.keys, *self._factors]
        if self._is_automatic:
            self._leave_out_unread(files)
        if unused := set(self._categorical) - {*self._candidates, *excluded, *self.keys}:
            raise ValueError(
                f"{min(unused)!r} is categorical but no feature. Add it to --features."
            )
        self._files = self._select(files, self._candidates)
        self._check_numeric(files)

    @property
    def missing(self) -> dict[str, int]:
        """The number of missing values in each column in use that has any, the most first."""
        used = {*self.features, *self._roles}
        return {name: n for name, n in self._survey.missing.most_common() if n and name in used}

    @property
    def notes(self) -> list[str]:
        """Which lines were not taken for data."""
        return self._files.notes

    def read_by[Result](self, fit: Callable[[], Result]) -> Result:
        """fit(), once more if the first rows suggested the wrong features."""
        try:
            return fit()
        except _FeaturesChangedError:
            return fit()

    def collected(self) -> Any:
        """All the rows to fit, as one frame."""
        return self.encode(pl.concat(self.frames(), how="vertical_relaxed"))

    def to_batches(self) -> Iterator[Any]:
        """The rows to fit, as the estimator takes them."""
        return map(self.encode, self.frames())

    def spellings(self) -> Spellings:
        """How the columns were read, for the model to keep."""
        return self._files.spellings()

    def frames(self) -> Iterator[pl.DataFrame]:
        """The rows to fit, which are all but the last `--test-rows`."""
        frames = self._files.frames() if self._is_surveyed else self._surveyed_frames()
        n_rows = n_incomplete = 0
        for frame in self._before_test_rows(frames):
            for name in self.clusters:  # A row that has none must not be fitted either.
                has_cluster = frame[name].is_not_null()
                frame = frame.with_columns(pl.when(has_cluster).then(frame[self._targets[0]]))
            n_rows += len(frame)
            if gappy := [column for column in frame if column.has_nulls()]:
                n_incomplete += len(frame) - len(pl.DataFrame(gappy).drop_nulls())
            yield frame
        if not n_rows:
            raise ValueError(f"--test-rows leaves none of the {self._survey.n_rows:,} rows to fit.")
        if 2 * n_incomplete > n_rows and not self._allow_missing:
            worst = ", ".join(f"{name!r} ({n:,})" for name, n in list(self.missing.items())[:5])
            raise ValueError(
                f"{n_incomplete:,} of {n_rows:,} rows are incomplete, with values missing in "
                f"{worst}. Leave columns out with --exclude, or pass --allow-missing."
            )

    def encode(self, frame: pl.DataFrame, also: Sequence[str] = ()) -> Any:
        """The features, target, weights and perhaps more columns, with text as categories."""
        text = [name for name in self.features if frame[name].dtype == pl.String]
        columns = dict.fromkeys((*self.features, *self._numeric, *self._factors, *self.keys, *also))
        return self._files.encode(frame[list(columns)], text)

    def _read_formula(self, files: Scan, text: str, excluded: list[str]) -> None:
        taken = {*excluded, *files.indexes, self.weights, *self.clusters, *self.keys}
        columns = files.spelled_as(text)
        formula = parse_formula(text, columns, (name for name in columns if name not in taken))
        if len(formula.targets) > 1:
            raise ValueError("The command line fits one target. Put one before the tilde.")
        self.y, self.target = Parsed.of(formula), formula.targets[0].name
        self._targets, self.absorbed = columns_of(formula.targets), formula.absorbed
        self._factors = formula.factor_columns
        self._candidates = columns_of(formula.variables) or self._targets
        if used := set(excluded) & {*formula.columns_in_use}:
            raise ValueError(f"The formula names {min(used)!r}, so it cannot be excluded.")
        declared = columns_of(tuple(each for each in formula.variables if each.is_category))
        kinds = files.select(self._candidates).kinds()
        self._categorical += [name for name in declared if kinds[name] == "text"]

    def _check_numeric(self, files: Scan) -> None:
        kinds = files.select(self._numeric).kinds()
        for name, role in (
            *((name, "target") for name in self._targets),
            (self.weights, "weights"),
        ):
            if name and kinds[name] in ("text", "category"):
                raise ValueError(f"The {role} must be numeric, but column {name!r} holds text.")

    def _leave_out_unread(self, files: Scan) -> None:
        self.left_out = {
            name: why for name, why in files.indexes.items() if name not in self._roles
        }
        free = [name for name in self._candidates if name not in (*self._roles, *self._categorical)]
        if free:
            self.left_out |= unfit_by_name_or_kind(files.select(free))
        for name in self.clusters:
            if name in self._candidates and name not in self._categorical:
                self.left_out[name] = "the clusters"
        self._candidates = [
            name
            for name in self._candidates
            if name not in (*self.left_out, *self._numeric, *self.keys)
        ]

    def _select(self, files: Scan, features: list[str]) -> Scan:
        if not features:
            why = "".join(f"; {name!r} is left out ({why})" for name, why in self.left_out.items())
            raise ValueError(f"No column is left as a feature{why}. Name some with --features.")
        labels = [name for name in self._roles if name not in (*features, *self._numeric)]
        return files.select([*features, *self._roles], self._categorical + labels, self._numeric)

    def _surveyed_frames(self) -> Iterator[pl.DataFrame]:
        judged = [name for name in self._candidates if name not in self._categorical]
        self._survey = survey = Survey(self._files, judged)
        guess = None
        for frame in self._files.frames():
            survey.add(frame)
            if guess is None:
                guess = self.features = self._choose()
            if any(map(survey.overflows, guess)):
                guess = []
            if guess:
                yield frame[list(dict.fromkeys((*guess, *self._roles)))]
        if guess is None:
            raise ValueError(f"{self._files.tables[0].path} has no rows of data.")

        self.features = self._choose()
        self.left_out |= survey.unfit() if self._is_automatic else {}
        self._files = self._select(self._files, self.features)
        for name in self.features:
            survey.check_levels(name)
        self._is_surveyed = True
        if self.features != guess:
            raise _FeaturesChangedError

    def _choose(self) -> list[str]:
        unfit = self._survey.unfit() if self._is_automatic else {}
        return [name for name in self._candidates if name not in unfit]

    def _before_test_rows(self, frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        waiting: deque[pl.DataFrame] = deque()
        surplus = -self._test_rows
        for frame in frames:
            waiting.append(frame)
            surplus += len(frame)
            while surplus > 0:
                oldest = waiting.popleft()
                if len(oldest) > surplus:
                    waiting.appendleft(oldest[surplus:])
                yield oldest[:surplus]
                surplus = max(0, surplus - len(oldest))
        if waiting:
            self.held_out = pl.concat(waiting, how="vertical_relaxed")
