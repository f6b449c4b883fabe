"""A split is made, and no score comes from its held-out part."""

import re
from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.evidence.code.script import Script
from replaudit.evidence.unused_splits import in_sample_instead
from replaudit.provenance.events import Fit, Predict, Write
from replaudit.provenance.rows import as_ids, disjoint
from replaudit.provenance.splits import Split
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule
from replaudit.words.grammar import counted

_INFERS = re.compile(
    r"\b(\w+\.test|t_test|ttest_\w+|mannwhitneyu|wilcoxon|kruskal|f_oneway|chi2_contingency"
    r"|fisher_exact|pearsonr|spearmanr)\("
)
_SIZES = re.compile(r"\w+\.(shape|size)\b|\b(len|length|nrow|ncol|dim|shape)\([\w.]+\)")
_PRODUCT = re.compile(r"@|%\*%|\bdot\(")
_LOOKS = {"print", "display", "cat", "format", "head", "summary", "str", "info", "len"}


def check(case: Case) -> Iterator[Fault]:
    index = case.provenance.index
    for split in case.unused_splits:
        held, training = split.held_out, split.training
        instead = in_sample_instead(case, split)
        predicted = [
            predict
            for predict in case.provenance.trace.all(Predict)
            if not disjoint(held.rows, index.row_set(index.predicted_for(predict)))
        ]
        # Predictions may be judged in a plot, or elsewhere once they are saved.
        scored = {predict for scoring in case.reported for predict in scoring.predictions}
        elsewhere = (set(predicted) - scored and not instead) or _saved(case, split)
        if not instead and _serves_inference(case, split):
            continue
        unseen = None if instead or predicted else _handed_on(case, split)
        name = f", {held.table.name}," if held.table.name else ""
        yield Fault(
            severity="note" if elsewhere or unseen else "warning",
            at=held.table,
            message=(
                f"The split holds out {counted(len(held.rows), 'row')} of "
                f"{phrases.sources(case.provenance, held.rows)}{name} but no score comes from them."
                + (f" Line {unseen} may score them in a way that was not traced." if unseen else "")
            ),
            mend=(
                "Fit on the training part and score the held-out part. If no such test is meant, "
                "remove the split and call the scores in-sample."
            ),
            related=[
                (training.table, f"The training part has {len(training.rows):,} rows."),
                *phrases.steps(instead[:1]),
            ],
            picture={"training part": training.rows, "held out": held.rows},
        )


def _serves_inference(case: Case, split: Split) -> bool:
    """The part alone is given to a test, or sorted into a tree's leaves for honest estimates."""
    held, training = (
        {t.name for t in p.tables if t.name} for p in (split.held_out, split.training)
    )
    script = case.script(split.held_out.table.place.file)
    for statement in script.statements:
        names, code = set(statement.texts("name")), script.code(statement)
        if names & held and not names & training:
            sorted_into_leaves = held.intersection(re.findall(r"\.apply\((\w+)", code))
            if sorted_into_leaves or _INFERS.search(code):
                return True
    return False


def _handed_on(case: Case, split: Split) -> int | None:
    """The line at which the part goes into a computation that may hold a score."""
    held = {table.name for table in split.held_out.tables if table.name}
    script = case.script(split.held_out.table.place.file)
    own = {statement.function for statement in script.statements}
    models = _names_of_models(case, script, split.held_out.table.place.file)
    for statement in script.statements:
        named = held.intersection(statement.texts("name"))
        if not named or held.intersection(statement.texts("target")):
            continue
        code, calls = _SIZES.sub("", script.code(statement)), set(statement.texts("call"))
        read = [name for name in named if re.search(rf"\b{re.escape(name)}\b", code)]
        features_meet_outcomes = len(read) > 1
        meets_a_model = read and models.intersection(statement.texts("name"))
        if (features_meet_outcomes or meets_a_model) and calls - _LOOKS:
            return statement.line
        if read and (calls & own or _PRODUCT.search(code)):
            return statement.line
    return None


def _names_of_models(case: Case, script: Script, file: str) -> set[str]:
    """What a statement with a fit assigns to, or else the name that it starts with."""
    lines = {fit.place.line for fit in case.provenance.trace.all(Fit) if fit.place.file == file}
    return {
        name
        for statement in script.statements
        if lines.intersection(range(statement.line, statement.end_line + 1))
        for name in statement.texts("target") or statement.texts("name")[:1]
    }


def _saved(case: Case, split: Split) -> bool:
    index = case.provenance.index
    return any(
        isinstance(owner, Predict)
        and not disjoint(index.row_set(index.predicted_for(owner)), split.held_out.rows)
        for write in case.provenance.trace.all(Write)
        for strand in write.data.strands
        for owner, _, _ in index.owners(as_ids(strand.rows))
    )


RULE = Rule("unused-holdout", check, needs_whole_run=True)
