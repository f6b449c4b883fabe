"""The words by which authors say that rows or a score are held out, or are not."""

import re
from enum import Flag, auto


class Says(Flag):
    NOTHING = 0
    HELD_OUT = auto()
    TRAINING = auto()


_METRIC = (
    r"acc|accuracy|auc|auroc|roc|r 2|r squared|rsq|mse|rmse|mspe|mae|mape|sse|rss|err|errors?|loss"
    r"|log loss|scores?|performance|precision|recall|f 1|brier|sensitivity|specificity|deviance"
    r"|confusion|misclassification|classification|metrics?|results?|correlation|mean \w+ error"
)
_DATA = r"sets?|data|dataset|samples?|rows|parts?|split|folds?|period|cases|cohort|observations"
_PREDICTION = r"pred|preds|predictions?|probs?|probabilities|forecasts?"
_PART = r"test|testing|validation"
# A statistical test is no test set.
_STATISTIC = (
    r"t|f|z|lr|lrt|hl|ks|wald|chi|chisq|squared?|ratio|lemeshow|hausman|delong|anova|fisher"
    r"|hypothesis|significance|permutation|placebo|diagnostic|fit|unit|pre|post"
    r"|bp|pagan|white|chow|dw|watson|jb|bera|adf|reset|levene|shapiro|sargan|granger|screening"
)
_OUTRIGHT = (
    r"out ?of ?(?:sample|bag|fold|time)|(?:held|hold) ?out|oos|oob|oof|unseen|never seen"
    rf"|generali[sz]ation (?:{_METRIC})|cross ?validat(?:ed|ion) (?:{_METRIC})"
    rf"|(?:cv|loocv|val|valid) (?:{_METRIC})|(?:{_METRIC}) (?:cv|loocv|val|valid)"
)
_IN_PROSE = re.compile(
    rf"\b(?:{_OUTRIGHT}|(?<!statistical )(?:{_PART}) (?:{_METRIC}|{_DATA}|{_PREDICTION})"
    rf"|(?:on|for|in|with|using) (?:the )?(?:{_PART})$|(?:{_METRIC}) (?:{_PART})"
    rf"|(?:on|for) (?:{_PART}|new (?:{_DATA}))|^(?:{_PART})$)\b"
)
_IN_NAMES = re.compile(rf"\b(?:{_OUTRIGHT}|{_PART}|tst|held|[xy] (?:val|valid|te))\b")
_NOT_A_PART = re.compile(
    rf"\b(?:(?<!mean )(?:{_STATISTIC}) test(?! (?:{_DATA}))|test (?:stat|statistic|p|of|for|whether"
    r"|if|positive|negative)|(?:train|training) (?:and )?test split)\b"
)
_TRAINING = re.compile(
    r"\b(?:train|training|trn|[xy] tr|in ?sample|within sample|apparent|resub(?:stitution)?"
    r"|optimism|632|goodness of fit|estimation sample"
    r"|(?:not|no|without|never) (?:an? |the |been |any )?(?:out ?of ?sample|(?:held|hold) ?out"
    rf"|cross ?validat\w+|{_PART}))\b"
)
_VERB = re.compile(r"\btrain(?:ing)? (?:the |a |an |our )\w+|\b(?:and|then|we) train\b")
_IN_PAPERS = re.compile(
    r"\b(?:cross ?validat(?:ed|ion)|leave one out|external(?:ly)? validat\w+|set aside|withheld"
    r"|(?:not|never) (?:been )?(?:seen|used (?:to|for|in) (?:fit|estimat))\w*)\b"
)


def spelt(text: str) -> str:
    """`yTest_auc2` and "Y-test AUC (2)" are both `y test auc 2`."""
    text = re.sub(r"%[-+ 0-9.]*[a-z]|\{[^}]*\}|\\[nt]", " ", text)
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", text)).lower()


def prose_says(text: str) -> Says:
    return _says(_VERB.sub("", spelt(text)), _IN_PROSE)


def claim_says(text: str) -> Says:
    """A paper speaks in whole sentences, where "trained on" is no label of a training score."""
    words = spelt(text)
    return _says(words, _IN_PROSE) | (Says.HELD_OUT if _IN_PAPERS.search(words) else Says.NOTHING)


def name_says(name: str) -> Says:
    return _says(spelt(name), _IN_NAMES)


def _says(words: str, held_out: re.Pattern[str]) -> Says:
    words = _NOT_A_PART.sub("statistic", words)
    says = Says.TRAINING if _TRAINING.search(words) else Says.NOTHING
    return says | Says.HELD_OUT if held_out.search(words) else says
