"""The plainest in-sample and bootstrap faults, read from code that could not run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from replaudit.evidence.code.script import Script
from replaudit.evidence.fault import Fault
from replaudit.evidence.traced_study import TracedStudy
from replaudit.evidence.wording.later_uses import uses
from replaudit.languages.statement import Statement
from replaudit.provenance.events import Place
from replaudit.words.vocabulary import Says, name_says, prose_says

_FITS = frozenset({
    "lm", "glm", "rpart", "randomForest", "ranger", "glmnet", "svm", "gbm", "lda", "qda",
    "naiveBayes", "multinom", "polr", "train", "fit",
})  # fmt: skip
# In statsmodels the model takes the data, and `fit` takes none.
_MODEL_FIRST = frozenset({"OLS", "WLS", "GLM", "Logit", "Probit", "ols", "wls", "logit", "probit"})
_PREDICTS = frozenset({"predict", "predict_proba", "decision_function", "fitted", "score"})
_SCORES = re.compile(
    r"(?i)\w*(score|error|report)|confusion_?matrix|mean|table|roc|auc|prediction|rmse|postResample"
)
_REPLACING = re.compile(r"replace\s*=\s*(TRUE|True|T)\b|\bresample\(")
_UNCONFIRMED = "Unconfirmed, as this code did not run:"


@dataclass(frozen=True)
class _WrittenFit:
    """`data` are the variables that it is given."""

    script: Script
    statement: Statement
    model: str | None
    data: frozenset[str]

    @property
    def place(self) -> Place:
        return self.script.place(self.statement)


def _fits_not_run(study: TracedStudy, script: Script) -> Iterator[_WrittenFit]:
    """Where a fit ran, the trace has the last word."""
    if study.whole:
        return
    ran = {place for fit in study.provenance.fits for place in fit.site}
    for statement in script.statements:
        lines = range(statement.line, statement.end_line + 1)
        if _is_fit(statement) and not any(Place(script.file, line) in ran for line in lines):
            model = next(iter(script.assigned(statement) or statement.texts("name")), None)
            data = script.variables(statement, _FITS | _MODEL_FIRST) - {model}
            yield _WrittenFit(script, statement, model, frozenset(data))


def _is_fit(statement: Statement) -> bool:
    return not _FITS.isdisjoint(statement.texts("call"))


def in_sample_scores(study: TracedStudy) -> Iterator[Fault]:
    for script in study.scripts:
        for fit in _fits_not_run(study, script):
            if fit.data and all(script.takes_whole(fit.statement, name) for name in fit.data):
                yield from list(_scored_in_sample(fit))[:1]


def _scored_in_sample(fit: _WrittenFit) -> Iterator[Fault]:
    script, own = fit.script, {fit.model, *fit.data}
    for predict in takewhile(
        lambda s: own.isdisjoint(script.assigned(s)), script.after(fit.statement)
    ):
        if fit.model not in predict.texts("name") or _PREDICTS.isdisjoint(predict.texts("call")):
            continue
        chain = [predict, *(use.statement for use in uses(predict, script.statements))]
        score = next((s for s in chain if any(map(_SCORES.fullmatch, s.texts("call")))), None)
        if score and (cause := _overlap(fit, predict, score)):
            yield Fault(
                severity="warning",
                evidence="static",
                at=script.place(score),
                message=f"{_UNCONFIRMED} the model at {fit.place} {cause}.",
                mend="Make the code run and audit it again, or check the rows by hand.",
                related=[
                    (fit.place, "The model is fitted."),
                    (script.place(predict), "Predictions are made."),
                ],
            )


def _overlap(fit: _WrittenFit, predict: Statement, score: Statement) -> str | None:
    script = fit.script
    given = script.variables(predict, _PREDICTS) - {fit.model}
    for name in sorted(name for name in given - fit.data if name_says(name) == Says.HELD_OUT):
        made = [
            s for s in script.statements if s.line < predict.line and name in script.assigned(s)
        ]
        parents = _cut_from(script, made[-1]) & fit.data
        between = (s for s in script.statements if made[-1].line <= s.line < fit.statement.line)
        if parents and not any(parents.intersection(script.assigned(s)) for s in between):
            return f"is fitted on all of {min(parents)}, and scored on its part {name}"
    # A forest with no new data gives out-of-bag predictions.
    own_rows = given <= fit.data and (
        given or not re.search("orest|ranger", script.code(fit.statement))
    )
    if own_rows and all(script.takes_whole(predict, name) for name in given):
        said = [*map(prose_says, (*score.texts("text"), score.comment, predict.comment))]
        said += map(name_says, (*score.texts("target"), *predict.texts("target")))
        if set(filter(None, said)) == {Says.HELD_OUT}:
            return "is scored on the data that it was fitted on, and the score is called held out"
    return None


def _cut_from(script: Script, statement: Statement) -> set[str]:
    """The table of which a statement takes rows. Others that it names may be what it leaves out."""
    first = statement.texts("name")[:1]
    splits = any("split" in call for call in statement.texts("call"))
    return {name for name in first if splits or not script.takes_whole(statement, name)}


def unused_resamples(study: TracedStudy) -> Iterator[Fault]:
    for script in study.scripts:
        fits = {fit.statement: fit for fit in _fits_not_run(study, script)}
        for draw in script.statements if fits else ():
            if _REPLACING.search(script.code(draw)) and (body := _rest_of_loop(script, draw)):
                yield from _fits_that_ignore(script, draw, body, fits)


def _rest_of_loop(script: Script, statement: Statement) -> list[Statement]:
    """What follows a statement in its indented block, if that is a loop's body."""
    indent = script.indent
    heads = [
        s for s in script.statements if s.line < statement.line and indent(s) < indent(statement)
    ]
    if not (heads and re.search(r"\b(for|replicate|[ls]apply)\b", script.code(heads[-1]))):
        return []
    later = (each for each in script.statements if each.line > statement.end_line)
    return list(takewhile(lambda each: indent(each) >= indent(statement), later))


def _fits_that_ignore(
    script: Script, draw: Statement, body: list[Statement], fits: dict[Statement, _WrittenFit]
) -> Iterator[Fault]:
    drawn, drawn_from = set(draw.texts("target")), script.variables(draw)
    for statement in body:
        if drawn.intersection(statement.texts("name")):
            if _is_fit(statement):
                return
            drawn.update(statement.texts("target"))
    ignoring = [fits[s] for s in body if s in fits and fits[s].data & drawn_from]
    for fit in ignoring[:1]:
        yield Fault(
            severity="warning",
            evidence="static",
            at=fit.place,
            message=(
                f"{_UNCONFIRMED} the loop resamples {min(fit.data & drawn_from)} at "
                f"{script.place(draw)}, but this fit does not use the resample."
            ),
            mend="Fit on the resampled rows.",
            related=[(script.place(draw), "The resample is drawn.")],
        )
