"""What a paper's words say of its numbers: which quantity they are, and whose."""

import re

from replaudit.exhibits.document import Table

# The words for a quantity, by the name that the rerun gives it.
_QUANTITIES = {
    "auc": r"\bAU(RO)?C\b|area under the (ROC |receiver[\w -]*)?curve|\bc.(statistic|index)",
    "accuracy": r"accura(cy|te)|\bacc\b|correctly (classifie|predict)|\bcorrectly\b",
    "error rate": r"(error|misclassification) rate",
    "rmse": r"\bRMSE\b|root.mean.square",
    "mse": r"\bMSE\b|(?<!root.)mean.squared? error|Brier",
    "mae": r"\bMAE\b|mean absolute error",
    "r2": r"\bR ?[\^]?[2²]\b|R.squared",
    "f1": r"\bF[-_ ]?1\b(?!,\d| ?\(\d)",
    "precision": r"\bprecision\b",
    "sensitivity": r"\b(sensitivity|recall)\b",
    "specificity": r"\bspecificity\b",
    "estimate": r"\bcoefficient|odds ratio|\bslope\b|standard error|β",
}
_CITATION = re.compile(r"et al|\((19|20)\d\d\w?\)|, (19|20)\d\d\w?[);]|\[\d+[\],\u2013-]")
_HYPOTHETICAL = re.compile(
    r"\b(previous|prior|earlier|original|published|literature|existing|chance|random guess|would"
    r"|if|suppose|e\.g|for example)\b",
    re.IGNORECASE,
)
_OTHER_WORK = re.compile(
    r"\b(previous|prior|earlier|published|related|other) (stud|work|research|paper|result|estimat)"
    r"|\bliterature\b|\b(reported|published) (by|in)\b|\b(taken|reproduced|adapted) from\b",
    re.IGNORECASE,
)
_BASELINE = re.compile(
    r"\b(majority|chance|coin|always|no.information|base rate|random guess\w*|null model)\b",
    re.IGNORECASE,
)
_OWN_WORK = re.compile(r"\b(ours?|this (study|paper|work))\b", re.IGNORECASE)
_SETTINGS = re.compile(
    r"hyper.?parameter|\b(settings|configurations?|search (space|grid)|assumptions|priors)\b"
    r"|\b(simulation|tuning|input|calibrated|design|training) parameters\b"
    r"|\bparameters? (values|used|of the simulation)",
    re.IGNORECASE,
)
_RESULTS = re.compile(r"\b(results?|performance|estimates?|scores?|effects?)\b", re.IGNORECASE)
_CORRECTED = re.compile(r"robust|cluster|bootstrap|newey|\bHA?C\d?\b", re.IGNORECASE)


def quantities(words: str) -> list[str]:
    """In the order in which they are named."""
    found = [
        (match.start(), name)
        for name, pattern in _QUANTITIES.items()
        for match in re.finditer(pattern, words, re.IGNORECASE)
    ]
    return [name for _, name in sorted(found)]


def is_foreign(sentence: str) -> bool:
    """Whether it may speak of other work, or of no result at all."""
    return bool(_CITATION.search(sentence) or _HYPOTHETICAL.search(sentence))


def is_benchmark(words: str) -> bool:
    """Other people's results and the rates of chance are typed in by right."""
    return any(each.search(words) for each in (_CITATION, _OTHER_WORK, _BASELINE))


def quotes_other_work(table: Table) -> bool:
    return bool(_OTHER_WORK.search(table.caption)) and not _OWN_WORK.search(table.caption)


def lists_settings(table: Table) -> bool:
    caption = table.caption
    return bool(_SETTINGS.search(caption)) and not (_RESULTS.search(caption) or quantities(caption))


def corrects_errors(table: Table) -> bool:
    """Whether the standard errors may be other than the model's own."""
    headings = (cell.text for row in table.grid.rows[: table.grid.header_rows] for cell in row)
    return bool(_CORRECTED.search(" ".join([table.caption, table.notes, *headings])))
