"""What the text of a script shows about fits that did not run. It sees only the plainest forms."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from replaudit.provenance.events import Place
from replaudit.rules.case import Case
from replaudit.rules.uses import texts
from replaudit.study.statement import Statement

_FITS = frozenset({
    "lm", "glm", "rpart", "randomForest", "ranger", "glmnet", "svm", "gbm", "lda", "qda",
    "naiveBayes", "multinom", "polr", "train", "fit",
})  # fmt: skip
# In statsmodels the model takes the data, and `fit` takes none.
_MODEL_FIRST = frozenset({"OLS", "WLS", "GLM", "Logit", "Probit", "ols", "wls", "logit", "probit"})
_TEXT_OR_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|#.*""")


@dataclass(frozen=True)
class Script:
    file: str
    statements: Sequence[Statement]
    lines: Sequence[str]

    def place(self, statement: Statement) -> Place:
        return Place(self.file, statement.line)

    def code(self, statement: Statement) -> str:
        """The statement's lines, without their comments."""
        lines = self.lines[statement.line - 1 : statement.end_line]
        return " ".join(_TEXT_OR_COMMENT.sub(lambda found: found[1] or "", line) for line in lines)

    def indent(self, statement: Statement) -> int:
        line = self.lines[statement.line - 1]
        return len(line) - len(line.lstrip())

    def after(self, statement: Statement) -> list[Statement]:
        later = self.statements[self.statements.index(statement) + 1 :]
        return [each for each in later if each.function == statement.function]

    def variables(self, statement: Statement, calls: Collection[str] = ()) -> set[str]:
        """The assigned variables that a statement reads, or that it gives to some calls."""
        earlier = (each for each in self.statements if each.line < statement.line)
        read = {name for each in earlier for name in self.assigned(each)}
        read &= set(texts(statement, "name"))
        given = " ".join(_arguments(self.code(statement), calls))
        return {n for n in read if not calls or re.search(rf"\b{re.escape(n)}\b", given)}

    def assigned(self, statement: Statement) -> list[str]:
        """The variables that are replaced whole, and not those that only gain a column."""
        left = re.split(r"<-|=", self.code(statement), maxsplit=1)[0]
        return [] if re.search(r"[$\[]", left) else texts(statement, "target")

    def takes_whole(self, statement: Statement, variable: str) -> bool:
        """No rows are picked from the variable, though columns may be."""
        picked = (
            rf"\b{re.escape(variable)}(\[(?!\s*[,\[\"'])|\.(i?loc|sample|head|tail|query|drop)\b)"
        )
        code = self.code(statement)
        return not re.search(
            rf"{picked}|\b(subset|filter|slice\w*|head|tail|sample_\w+|weights)\b", code
        )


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


def scripts(case: Case) -> Iterator[Script]:
    for file, statements in case.survey.parsed.items():
        yield Script(file, statements, case.survey.lines(file))


def fits_not_run(case: Case, script: Script) -> Iterator[WrittenFit]:
    """Where a fit ran, the trace has the last word."""
    if case.whole:
        return
    ran = {place for fit in case.provenance.fits for place in fit.site}
    for statement in script.statements:
        lines = range(statement.line, statement.end_line + 1)
        if is_fit(statement) and not any(Place(script.file, line) in ran for line in lines):
            model = next(iter(script.assigned(statement) or texts(statement, "name")), None)
            data = script.variables(statement, _FITS | _MODEL_FIRST) - {model}
            yield WrittenFit(script, statement, model, frozenset(data))


def is_fit(statement: Statement) -> bool:
    return not _FITS.isdisjoint(texts(statement, "call"))


def _arguments(code: str, calls: Collection[str]) -> Iterator[str]:
    for call in re.finditer(r"(\w+)\(", code):
        rest = code[call.end() :]
        depths = accumulate((letter == "(") - (letter == ")") for letter in rest)
        if call[1] in calls:
            yield rest[: next((k for k, depth in enumerate(depths) if depth < 0), None)]
