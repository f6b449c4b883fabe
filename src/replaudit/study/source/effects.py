"""Which statements would fit, score or write if they ran, told from their words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Flag, auto
from functools import cached_property, reduce

from replaudit.grouping import grouped, reached
from replaudit.languages.statement import Statement
from replaudit.study.source.survey import Survey


class Effect(Flag):
    NONE = 0
    MODELS = auto()
    """It fits, predicts or scores."""
    WRITES = auto()
    """It saves data, a table or a model."""
    REPORTS = auto()
    """It works out numbers that a paper may quote."""


_CALLS = {
    Effect.MODELS: re.compile(
        r"(r|n|p|g|b|bayesg|svyg|speedg|fe|feg)?lm(er|e|net|rob)?(\.nb|\.fit|_robust)?|aov|nls"
        r"|loess|[gb]am|rq|fe(ols|pois|negbin)|iv(reg|_robust)|coxph|survreg|clogit|polr|multinom"
        r"|lrm|[lq]da|rpart|c(tree|forest)|randomForest|ranger|gbm|xgboost|k?svm|knn|nnet|brm"
        r"|naiveBayes|logistf|zelig|(auto\.)?[aA]rima|stan_\w+|cv\.\w+|(xgb\.|lgb\.)?(train|cv)"
        r"|(partial_|last_|poly|curve_)?fit(_xy|_resamples|_predict|_regularized)?|tune_\w+"
        r"|lstsq|linregress|cross_val\w+|predict(_proba)?|forecast|decision_function|score"
        r"|\w+_score|mean_\w+_error|log_loss|classification_report|confusion_?[mM]atrix|roc|auc"
    ),
    Effect.WRITES: re.compile(
        r"f?write[._]\w+|fwrite|save(RDS|\.image|txt|z|z_compressed|Workbook)?|export|dump"
        r"|to_(csv|excel|stata|parquet|feather|pickle|latex|hdf|json)"
    ),
    Effect.REPORTS: re.compile(
        r"summary\w*|describe|coef\w*|stargazer|(tex|screen|html)reg|modelsummary|[xek]?table|kable"
        r"|crosstab|mean|median|cor\w?|\w+[._]test|ttest\w+|anova\w*"
    ),
}
_NO_MODELS = re.compile(r".*(plot|mutate|cast|aggregate|map|xtabs|lines|facet|case_when).*|aes")
_DRAWS = re.compile(r"plt|sns|ax\w*|\w*plot|hist|abline|lines|points|legend")
_DEFINITION = re.compile(
    r"\s*(?:(?:async )?def (\w+)|([\w.]+)\s*(?:<-|=)\s*(?:(?:function|\\)\s*\(|lambda\b))"
)
_IMPORT = re.compile(r"\s*(from [\w.]+ )?import ")
# A setting is typed in, or comes from the command line, the environment, a file's presence or a
# file of settings. A test of anything else is a decision that the data make.
_SETTING_CALLS = re.compile(
    r"is(TRUE|FALSE)|(file\.|dir\.)?exists|file_exists|is_?(file|dir)|join|Path|file\.path|here"
    r"|paste0?|(Sys\.)?getenv|get|getOption|commandArgs|parse_(known_)?args|ArgumentParser|len"
    r"|length|nzchar|(as\.)?(logical|integer|bool|int)|lower|c|list|dict|require(Namespace)?"
    r"|safe_load|read_yaml|open|resolve|dirname|abspath"
)
_FILE_TEST = re.compile(r"[._]exists\(|\bis_?(file|dir)\(")
# These ask whether a value or a package could be had. The group `lacks` holds if it could not.
_PRESENCE = re.compile(
    r"(?P<negated>!\s*|\bnot\s+)?(?:(?P<lacks>\bis\.null\(|\binherits\(.*error|\bis None\b)"
    r"|\bis not None\b|(?<![\w.])(exists|require|requireNamespace)\()"
)
_OWN_FIELD = re.compile(r"\bself\.(\w+)")
_TEST = re.compile(r"\s*(\}?\s*else\s+|[\w.]+\s*(<-|=)\s*)?(el)?if\b")


class Effects:
    """A statement also has the effects of the study's functions that it names."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    def code(self, file: str, statement: Statement) -> str:
        return "\n".join(self._survey.lines(file)[statement.line - 1 : statement.end_line])

    def defined(self, file: str, statement: Statement) -> str | None:
        """The name of the function that the statement defines."""
        found = _DEFINITION.match(self.code(file, statement))
        return found[1] or found[2] if found else None

    def own(self, file: str, statement: Statement) -> Effect:
        calls = statement.texts("call")
        effect = _joined(kind for kind, names in _CALLS.items() if any(map(names.fullmatch, calls)))
        if any(map(_DRAWS.fullmatch, (*calls, *statement.texts("name")))):
            effect &= ~Effect.REPORTS
        has_formula = "data" in statement.texts("keyword") and "~" in self.code(file, statement)
        if has_formula and statement.texts("target") and not any(map(_NO_MODELS.fullmatch, calls)):
            effect |= Effect.MODELS
        return effect

    def of(self, file: str, statement: Statement) -> Effect:
        if self.defined(file, statement):
            return Effect.NONE
        named = self.functions_named(file, statement)
        return self.own(file, statement) | _joined(self.functions[name] for name in named)

    def functions_named(self, file: str, statement: Statement) -> set[str]:
        if _IMPORT.match(self.code(file, statement)):
            return set()
        passed = set(statement.texts("name")) - self._assignments[file].keys()
        return {*statement.texts("call"), *passed} & self.bodies.keys()

    @cached_property
    def bodies(self) -> dict[str, list[tuple[str, Statement]]]:
        """Each function's statements. Functions of one name are taken for one."""
        bodies = grouped(self._everything(), lambda each: self.defined(*each) or each[1].function)
        return {name: body for name, body in bodies.items() if name}

    @cached_property
    def functions(self) -> dict[str, Effect]:
        own, calls = {}, {}
        for name, body in self.bodies.items():
            own[name] = _joined(self.own(*each) for each in body)
            calls[name] = [n for each in body for n in self.functions_named(*each)]
        return {name: _joined(own[n] for n in reached([name], calls.__getitem__)) for name in own}

    def parameters(self, function: str | None, file: str) -> set[str]:
        body = self.bodies.get(function or "", ())
        heads = (each for own, each in body if own == file and self.defined(file, each))
        return {name for head in heads for name in head.texts("name")}

    def is_test(self, file: str, statement: Statement) -> bool:
        return bool(_TEST.match(self.code(file, statement)))

    def is_switch(self, file: str, statement: Statement, held: bool) -> bool:
        """Whether an `if` went by the study's settings, and not by its data or a helper's option.

        `held` is the test's value. `if (FALSE)` is only a way to comment, and a fallback is not
        missed while the thing that it would replace is there.
        """
        code, roots = self.code(file, statement), self._roots(file, statement)
        if _FILE_TEST.search(code):
            return True
        if fields := _OWN_FIELD.findall(code):
            is_plain = roots == {"self"} and not (statement.texts("call") or _PRESENCE.search(code))
            return is_plain and all(self._is_fixed(file, field) for field in fields)
        if statement.function != "main" and roots & self.parameters(statement.function, file):
            return False
        if presence := _PRESENCE.search(code):
            return held == (bool(presence["lacks"]) != bool(presence["negated"]))
        return bool(statement.texts("call") or roots) and self._is_setting(file, statement, set())

    def _is_fixed(self, file: str, field: str) -> bool:
        """Whether an object's attribute only ever holds settings.

        A caller's option is none, and nor is a note of what a method has fitted.
        """
        assignments = self._assignments[file].get(field, ())
        return bool(assignments) and all(
            self._is_setting(file, each, set())
            and self._roots(file, each).isdisjoint(self.parameters(each.function, file))
            and not self.functions.get(each.function or "", Effect.NONE) & Effect.MODELS
            for each in assignments
        )

    def _is_setting(self, file: str, statement: Statement, seen: set[str]) -> bool:
        if not all(map(_SETTING_CALLS.fullmatch, statement.texts("call"))):
            return False
        names = self._roots(file, statement) - seen
        seen |= names
        return all(
            self._is_setting(file, assignment, seen)
            for name in names
            for assignment in self._assignments[file].get(name, ())
        )

    def _roots(self, file: str, statement: Statement) -> set[str]:
        """The variables that a statement reads, without their fields."""
        bare = re.findall(r"(?<![\w.$@])[\w.]+", self.code(file, statement))
        roots = {*bare, *(name.partition(".")[0] for name in bare)} - {"T", "F"}
        return roots.intersection(statement.texts("name"))

    @cached_property
    def _assignments(self) -> dict[str, dict[str, list[Statement]]]:
        found: dict[str, dict[str, list[Statement]]] = defaultdict(dict)
        for file, statement in self._everything():
            for name in () if self.defined(file, statement) else statement.texts("target"):
                found[file].setdefault(name, []).append(statement)
        return found

    def _everything(self) -> Iterator[tuple[str, Statement]]:
        for file, statements in self._survey.parsed.items():
            yield from ((file, statement) for statement in statements)


def _joined(kinds: Iterable[Effect]) -> Effect:
    return reduce(Effect.__or__, kinds, Effect.NONE)
