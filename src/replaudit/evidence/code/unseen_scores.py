"""Held-out scores of a model that is written by hand, in ways that no trace shows."""

import re
from collections.abc import Iterator

from replaudit.evidence.code.script import Script
from replaudit.evidence.traced_study import TracedStudy
from replaudit.languages.statement import Statement
from replaudit.result import Remark
from replaudit.words.lists import spelt
from replaudit.words.vocabulary import Says, name_says

_PLAIN_METRIC = re.compile(r"\b(accuracy|accuracies|r?msp?es?|map?es?|brier)\b")
_METRIC = re.compile(rf"{_PLAIN_METRIC.pattern}|\b(acc|err|errors?)\b")
_COMPARES = re.compile(r"==|!=|(\^|\*\*) ?2|\babs\(")
_PRODUCT = re.compile(r"%\*%| @ |\bdot\(")


def unseen_scores(study: TracedStudy) -> Iterator[Remark]:
    """Only a run that is otherwise whole needs this, to keep it from being called clean."""
    for script in study.scripts if study.whole else ():
        called = {name for each in script.statements for name in each.texts("call")}
        products = [each for each in script.statements if _PRODUCT.search(script.code(each))]
        written = [
            each
            for each in _reached(script, products)
            if _is_held_out_score(script, each) and each.function in (None, *called)
        ]
        if not (written or study.provenance.scorings):
            written = _announced(script, called)[:1]
        seen = _seen(study, script) if written else set()
        for statement in (each for each in written if each not in seen):
            yield Remark(
                message=(
                    "This looks like a held-out score, but no traced model made its predictions, "
                    "so it could not be checked."
                ),
                file=script.file,
                line=statement.line,
            )


def _announced(script: Script, called: set[str]) -> list[Statement]:
    """The statements that name a metric, in a script that has rows to test and predicts them."""
    live = [each for each in script.statements if each.function in (None, *called)]
    names = {name for each in live for name in each.texts("target")}
    predicts = any("pred" in spelt(name) for name in names | called)
    if not (predicts and any(name_says(name) == Says.HELD_OUT for name in names)):
        return []
    return [
        each
        for each in live
        if not each.handles
        and any(
            _PLAIN_METRIC.search(spelt(w)) for w in (*each.texts("target"), *each.texts("text"))
        )
    ]


def _is_held_out_score(script: Script, statement: Statement) -> bool:
    targets = statement.texts("target")
    return (
        "mean" in statement.texts("call")
        and bool(_COMPARES.search(script.code(statement)))
        and any(_METRIC.search(spelt(target)) for target in targets)
        and any(name_says(name) == Says.HELD_OUT for name in (*targets, *statement.texts("name")))
    )


def _seen(study: TracedStudy, script: Script) -> set[Statement]:
    """The statements of the traced scores, and those that work on their results."""
    scores = {each.score.site: each.score for each in study.provenance.scorings}.values()
    places = (place for score in scores for place in score.site if place.file == script.file)
    return set(_reached(script, [*filter(None, map(study.presentation.statement, places))]))


def _reached(script: Script, origins: list[Statement]) -> list[Statement]:
    """Some statements, those that use what they made, and the functions that any of them call."""
    found = set(origins)
    names: set[str | None] = set()
    # A second pass follows a value back to the earlier lines of a loop or a function.
    for each in (*script.statements, *filter(script.indent, script.statements)) if found else ():
        if each in found or not names.isdisjoint((*each.texts("name"), *each.texts("call"))):
            found.add(each)
            names.update(each.texts("target"), [each.function])
        else:
            names.difference_update(script.assigned(each))
    called = {name for each in found - set(origins) for name in each.texts("call")}
    return [each for each in script.statements if each in found or each.function in called]
