"""What the text of a script shows about fits that did not run. It sees only the plainest forms."""

from collections.abc import Iterator
from dataclasses import dataclass

from replaudit.evidence.code.script import Script
from replaudit.evidence.traced_study import TracedStudy
from replaudit.languages.statement import Statement
from replaudit.provenance.events import Place

_FITS = frozenset({
    "lm", "glm", "rpart", "randomForest", "ranger", "glmnet", "svm", "gbm", "lda", "qda",
    "naiveBayes", "multinom", "polr", "train", "fit",
})  # fmt: skip
# In statsmodels the model takes the data, and `fit` takes none.
_MODEL_FIRST = frozenset({"OLS", "WLS", "GLM", "Logit", "Probit", "ols", "wls", "logit", "probit"})


@dataclass(frozen=True)
class WrittenFit:
    """`data` are the variables that it is given."""

    script: Script
    statement: Statement
    model: str | None
    data: frozenset[str]

    @property
    def place(self) -> Place:
        return self.script.place(self.statement)


def fits_not_run(study: TracedStudy, script: Script) -> Iterator[WrittenFit]:
    """Where a fit ran, the trace has the last word."""
    if study.whole:
        return
    ran = {place for fit in study.provenance.fits for place in fit.site}
    for statement in script.statements:
        lines = range(statement.line, statement.end_line + 1)
        if is_fit(statement) and not any(Place(script.file, line) in ran for line in lines):
            model = next(iter(script.assigned(statement) or statement.texts("name")), None)
            data = script.variables(statement, _FITS | _MODEL_FIRST) - {model}
            yield WrittenFit(script, statement, model, frozenset(data))


def is_fit(statement: Statement) -> bool:
    return not _FITS.isdisjoint(statement.texts("call"))
