"""scikit-learn's cross-validation and searches."""

from __future__ import annotations

import weakref
from functools import partial
from typing import Any, Iterator, Sequence

from ...blinding import folds as blind_folds
from ...blinding import predictions
from ...lineage import draws
from ...lineage.algebra import EMPTY, Lineage, Tag, vector
from ...lineage.calls import RECOGNISERS, Call, Follow, prepares
from ...lineage.splicing import overwrite
from ...modelling import arguments, models, scores
from ...modelling.models import Model
from ...recording import places, samples
from ...recording.data_kinds import is_data, kind, length, np, width
from ...replay import capsules
from ..operations import subscripts
from . import attributes, early_stopping, estimators, folds, metric_conventions, randomness
from .fit_arguments import FitArguments, split
from .fitting import prepare_fit
from .named_columns import read_by
from .predicting import scored_pair
from .splitters import is_random

_MOST_CANDIDATES = 20


class _Validation:
    """Records the fits, predictions and scores that scikit-learn made, fold by fold."""

    def __init__(self, call: Call, estimator: Any, search: bool, options: Any) -> None:
        features, outcome = call.argument(1, "X"), call.argument(2, "y")
        call.originate(features, outcome)
        self.read, self._reader = features, read_by(call, estimator, features, outcome)
        self.data = Tag(length(features), (call.rows(outcome), call.rows(features)))
        self.estimator, self.search = estimator, search or None
        self.values = outcome, features
        self.terms = estimators.terms_of(features)
        self.settings = (estimators.settings_of(estimator), self.terms or width(features))
        self.method = call.kwargs.get("method", "predict") if "predict" in call.name else None
        self.given = FitArguments(call, estimator, options, self.data.size, cloned=True)
        self.candidates = estimators.candidates_of(call.argument(0, "estimator"))
        self.listener = folds.listen(self.data, not call.kwargs.get("return_estimator"))
        self.heard = blind_folds.listen()
        self.loop = places.Loop()
        self.position = draws.global_state()
        self.drawn: tuple[int, ...] = ()

    def finished(self, call: Call) -> None:
        """Note what the run has shown: the columns that were read, and whether models drew."""
        self.read = self._reader()
        del self._reader  # It holds the call, and with it a search that should be free to go.
        self.data = self.data.holding([self.data.columns[0], call.rows(self.read)])
        jobs = (vars(call.subject) if call.is_method else call.kwargs).get("n_jobs")
        drew = jobs not in (None, 1) or draws.global_state() != self.position
        if drew and randomness.draws_by_itself(self.estimator, self.data.size):
            inner = estimators.inner_model(self.estimator)
            self.drawn = draws.draw(f"{type(inner).__name__}.fit", None)

    def folds(self, rounds: int = 1) -> Iterator[tuple[int, int, Any, Any]]:
        """Each recorded fold of each round, with the numbers of both, as the passes of a loop."""
        splitter, size = self.listener.splitter, self.data.size
        if splitter is None:
            places.gap("The recorder did not see the folds of this cross-validation.")
        elif is_random(splitter):
            drawn = draws.draw(type(splitter).__name__, getattr(splitter, "random_state", None))
            self.data = self.data.drawn(drawn)
        recorded, total = self.listener.recorded(rounds), self.listener.count
        for turn in range(rounds):
            for number, fold in recorded.items():
                self.loop.passes = turn * total + number
                self.loop.advance(places.study_frame())
                train, test = (subscripts.positions(rows, size) for rows in fold)
                yield turn, number, train, test
        self.loop.frame = 0
        if len(recorded) < total:
            traced = rounds * len(recorded)
            places.record("untraced", loop=self.loop.id, total=rounds * total, traced=traced)

    def fit(self, train: Any, variation: Any = None) -> Model:
        name, given = type(estimators.inner_model(self.estimator)).__name__, self.given
        outcome, features = self.data.take(train).columns
        settings = models.digest_of(self.settings, variation)
        model = models.fit(
            name,
            given.applied(Model(len(train), outcome, features), train),
            terms=self.terms,
            settings=settings,
            draws=self.drawn,
            search=self.search,
            candidates=self.candidates,
        )
        # A place has one sample, and a search keeps it for its final model.
        if not (self.search or given.unknown):
            train = train if given.kept is None else train[np.isin(train, given.kept)]
            classes = estimators.is_classifier(self.estimator)
            samples.of_fit(model.fit, name, self.values[0], self.read, classes, train)
            if not given.earlier:
                capsules.of_fit(model.fit, settings, lambda: self._capsule(train))
        return model

    def _capsule(self, train: Any) -> dict[str, Any]:
        return {"estimator": capsules.unfitted(self.estimator), **self._rows(train)}

    def doubt_stopping(self) -> None:
        """Rows that stop every fold's fit are harmless only if no fold scores them."""
        given, own = self.given, self.data.columns[0].strands
        tables = early_stopping.stopping_tables(
            estimators.inner_model(self.estimator), given.options, given.watched
        )
        for table in tables:
            rows = table.outcome.strands
            if not (own and rows) or np.isin(rows[0].rows, own[0].rows).any():
                given.unknown = "eval_set, whose rows stop each fold's fit and are also scored,"

    def predict(self, model: Model, rows: Any) -> Tag:
        return models.predict(
            model.fit,
            len(rows),
            self.data.take(rows).columns[1],
            capsule=lambda: {"method": self.method, **self._rows(rows)},
        )

    def _rows(self, positions: Any) -> dict[str, Any]:
        outcome, features = (capsules.rows_of(value, positions) for value in self.values)
        return {"outcome": outcome, "features": features}

    def score(
        self, model: Model, rows: Any, values: Sequence[tuple[Any, Any]], turn: tuple[int, int]
    ) -> None:
        """`turn` is the number of the fold, and that of the candidate or of the curve's step."""
        made, actual = self.predict(model, rows).whole, self.data.take(rows).columns[0]
        heard = self.heard.pop(turn, None)
        labels = capsules.rows_of(self.values[0], rows) if heard else None
        for scoring, value in values:
            scoring = scoring or estimators.own_scoring(self.estimator)
            metric, value = estimators.scored_metric(scoring), estimators.signed(scoring, value)
            # The scores that only tune are many, and none is rechecked.
            how = self.search or metric_conventions.of_scorer(metric, scoring, {}, self.values[0])
            fields: dict[str, Any] = {"search" if self.search else "convention": how}
            pair = scored_pair(heard, scoring, labels) if heard else None
            scores.score(metric, value, len(rows), made, actual, pair, **fields)


def _scorings(scoring: Any) -> dict[str, Any]:
    """Each scorer, by the name that it has in a table of results."""
    if kind(scoring) == "dict":
        return dict(scoring)
    if kind(scoring) == "list" or isinstance(scoring, set):
        return {name: name for name in scoring}
    return {"score": scoring}


def _fold_scores(call: Call, run: _Validation) -> None:
    results, scoring = call.result, call.kwargs.get("scoring")
    if call.name != "cross_validate":
        is_test = call.name == "permutation_test_score"
        results = {"test_score": [None] * run.listener.count if is_test else results}
    scorings = _scorings(scoring)
    for _, number, train, test in run.folds():
        model = run.fit(train)
        tested = (name[5:] for name in results if name.startswith("test_"))
        values = [(scorings.get(n, n), results[f"test_{n}"][number]) for n in tested]
        run.score(model, test, values, (number, 0))
        if "estimator" in results:
            models.table.put(estimators.final_step(results["estimator"][number]), model)


def _fold_predictions(call: Call, run: _Validation) -> Tag:
    lineage, size = EMPTY, run.data.size
    untraced = np.ones(size, bool)
    for _, _, train, test in run.folds():
        untraced[test] = False
        lineage = overwrite(lineage, size, test, run.predict(run.fit(train), test).whole)
        if predictions.awaited.event and length(call.result) == size:
            predictions.save(capsules.rows_of(call.result, test))
    if lineage.strands and untraced.any():
        rest = np.flatnonzero(untraced)
        made = models.untraced_predictions(models.last_predict, len(rest), places.place())
        lineage = overwrite(lineage, size, rest, Lineage((made,)))
    return vector(size, lineage)


def _curve(call: Call, run: _Validation) -> None:
    is_learning = call.name == "learning_curve"
    tested = call.result[2 if is_learning else 1]
    # A shuffled learning curve fits unknown parts of each fold, so the whole fold is recorded.
    by_size = is_learning and not call.kwargs.get("shuffle")
    for step, number, train, test in run.folds(len(tested)):
        model = run.fit(train[: call.result[0][step]] if by_size else train, step)
        run.score(model, test, [(call.kwargs.get("scoring"), tested[step][number])], (number, step))


_VALIDATIONS = {
    "cross_val_score": _fold_scores,
    "cross_validate": _fold_scores,
    "permutation_test_score": _fold_scores,
    "cross_val_predict": _fold_predictions,
    "learning_curve": _curve,
    "validation_curve": _curve,
}


@prepares("sklearn", " ".join(_VALIDATIONS))
def validate(call: Call) -> Follow | None:
    if not is_data(call.argument(2, "y")) or estimators.is_nested():
        return None
    options = call.kwargs.get("params") or call.kwargs.get("fit_params") or {}
    estimator = call.argument(0, "estimator")
    run = _Validation(call, estimator, call.name == "validation_curve", options)
    run.doubt_stopping()

    def follow(call: Call) -> Tag | None:
        run.finished(call)
        tag: Any = _VALIDATIONS[call.name](call, run)
        return tag if isinstance(tag, Tag) else None

    return follow


def _trials(search: Any, run: _Validation) -> None:
    results = search.cv_results_
    # All candidates get the same rows, so a large search is recorded by its first and best.
    count = min(len(results["params"]), _MOST_CANDIDATES)
    candidates = sorted({*range(count), int(getattr(search, "best_index_", 0))})
    for turn, number, train, test in run.folds(len(candidates)):
        candidate = candidates[turn]
        model = run.fit(train, results["params"][candidate])
        columns = {f"split{number}_test_{n}": s for n, s in _scorings(search.scoring).items()}
        values = [(s, results[c][candidate]) for c, s in columns.items() if c in results]
        run.score(model, test, values, (number, candidate))


def _halving(refit: Follow, call: Call) -> None:
    """Successive halving draws its own parts of the rows, and chooses by all of them."""
    refit(call)
    model = estimators.model_of(call.subject)
    if model:
        attributes.inner_validation(call.subject, model, scored=True)


def recognise_search(call: Call) -> Follow | None:
    if call.name != "fit" or not call.is_method or not estimators.is_search(call.subject):
        return None
    refit, search = prepare_fit(call), call.subject
    _, outcome, options = split(arguments.named(call))
    if refit is None or not is_data(outcome):
        return refit
    if "Halving" in type(search).__name__:
        return partial(_halving, refit)
    run = _Validation(call, search.estimator, True, options)

    def follow(call: Call) -> None:
        if vars(search).get("_checked_cv_orig") is run.listener:
            search._checked_cv_orig = run.listener.splitter
        run.finished(call)
        attributes.unread.drop(search)
        if len(search.cv_results_["params"]) > 1:
            _trials(search, run)
        else:
            # It chooses nothing, and is a plain cross-validation if its scores are looked at.
            run.search, later = None, weakref.proxy(search)
            attributes.unread.put(search, lambda: _trials(later, run))
            models.table.put(search, Model(0, EMPTY, EMPTY))
        if search.refit:
            refit(call)

    return follow


RECOGNISERS.insert(0, recognise_search)
