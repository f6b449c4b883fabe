"""The pieces that findings' sentences share."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from replaudit.exhibits.document import Number
from replaudit.provenance.events import Event, Fit
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import Ids
from replaudit.provenance.scoring import Scoring
from replaudit.words.grammar import counted, shortened

_INITIALISMS = frozenset({"auc", "mse", "rmse", "mae", "mape", "sse", "sae", "r2", "f1", "roc"})
_LONGEST_SENTENCE = 300


def plural(metric: str) -> str:
    """Most metrics have no plural of their own."""
    return f"{metric}s" if metric.endswith(("curve", "AUC", "score")) else f"values of the {metric}"


def listed(words: Iterable[str]) -> str:
    return shortened(words, "others")


def metric(scoring: Scoring) -> str:
    name = scoring.score.metric
    return f"count of {name}" if name in ("hits", "misses") else spelt_metric(name)


def is_vague(scoring: Scoring) -> bool:
    """A finding stands at a plain number, such as an AUC, and not at the curve before it."""
    return scoring.score.unfamiliar or scoring.score.metric.endswith("curve")


def spelt_metric(name: str) -> str:
    return " ".join(word.upper() if word in _INITIALISMS else word for word in name.split(" "))


def beside(number: Number, value: float) -> str:
    """A value with as many decimals as a printed number, and one more."""
    decimals = max(round(-math.log10(2 * number.half)), 0)
    return f"{value:,.{decimals + (value % 1 != 0)}f}"


def quoted(sentence: str) -> str:
    return f'"{textwrap.shorten(sentence, _LONGEST_SENTENCE, placeholder=" …")}"'


def traced(scoring: Scoring, noun: str = "rows") -> str:
    """What a score's counts are of."""
    return f"traced {noun}" if scoring.untraced else noun


def sources(provenance: Provenance, rows: Ids) -> str:
    return listed(map(provenance.name, provenance.index.sources(rows)))


def models(scorings: Iterable[Scoring]) -> str:
    return fits(fit for scoring in scorings for fit in scoring.fits)


def fits(made: Iterable[Fit]) -> str:
    return listed(f"the {fit.model} at {fit.place}" for fit in made)


def steps(scorings: Sequence[Scoring]) -> Iterator[tuple[Event, str]]:
    """The fits, predictions and scores behind a finding, as related places."""
    distinct = {(s.score.site, s.fits[0].site): s for s in reversed(scorings)}
    for scoring in reversed(distinct.values()):
        for fit in {fit.site: fit for fit in scoring.fits}.values():
            yield fit, f"The {fit.model} is fitted on {counted(fit.rows, 'row')}."
        for predict in {predict.site: predict for predict in scoring.predictions}.values():
            own = "" if predict.kind == "new" else " of the fit"
            yield predict, f"Predictions are made for {counted(predict.rows, 'row')}{own}."
        yield scoring.score, f"The {metric(scoring)} is computed."
