"""The best of some scores is singled out and shown. Their range, or their worst, is no result."""

from collections.abc import Iterator
from typing import NamedTuple

from replaudit.evidence.choices.compared_scores import Trials
from replaudit.evidence.choices.trials import LOSSES
from replaudit.provenance.events import Choose, Show

_MOST_MODELS = 8


class Shown(NamedTuple):
    show: Show
    choice: Choose


def best_shown(trials: Trials) -> Shown | None:
    """The range of each group of scores does not excuse a best that is taken across groups."""
    ends = [(_end(trials, each), each) for each in _singled_out(trials)]

    def compared(shown: Shown) -> frozenset[int]:
        return frozenset(trials.by_id.keys() & shown.choice.among)

    ranges = {compared(each) for end, each in ends if end == "worst"}
    # A worst with no other end beside it may be a running one, which compares two at a time.
    if not ranges <= {compared(each) for end, each in ends if end != "worst"}:
        return None
    bests = (each for end, each in ends if end == "best")
    return next((each for each in bests if all(part < compared(each) for part in ranges)), None)


def are_side_by_side(trials: Trials) -> bool:
    """A few models, each with features of its own, whose scores are all shown as well as the best.

    Fits that differ only in a setting are a search, however openly it is printed.
    """
    fits = [each.fits[0] for each in trials.scorings]
    if (
        not 1
        < len({(fit.terms, fit.features.columns) for fit in fits})
        == len(fits)
        <= _MOST_MODELS
    ):
        return False
    choices = trials.study.choices
    shows = choices.shows(each.score for each in trials.scorings)
    shown = {n for show in shows if not show.chosen for n in show.scores}
    return trials.by_id.keys() <= shown


def _singled_out(trials: Trials) -> Iterator[Shown]:
    choices, own = trials.study.choices, set(trials.choices)
    for show in choices.shows(each.score for each in trials.scorings):
        picks = (c for c in choices.of(show) if c in own and c.how not in ("threshold", "stop"))
        yield from (Shown(show, choice) for choice in picks)


def _end(trials: Trials, shown: Shown) -> str | None:
    """Which end of the scores is shown, if it is one."""
    show, choice = shown
    # A distance to a curve's corner is best where it is least.
    if trials.within_curves or choice.how == "search":
        return "best"
    # A count of hits goes into an F1 or a cost, whose best need not be at an end of the counts.
    if choice.how == "extreme" and trials.first.score.metric == "count":
        return "best"
    sign = -1 if LOSSES.search(trials.first.score.metric) else 1
    values = {n: sign * s.score.value for n, s in trials.by_id.items() if s.score.value is not None}
    own = values.keys() & set(show.scores)
    # The top of a sorted table comes with its other rows.
    if choice.how == "order" and len(own) > 1 and not choice.picked:
        return None
    picked = {values[number] for number in own.intersection(choice.picked) or own}
    ends = {min(values.values()): "worst", max(values.values()): "best"} if values else {}
    # The winner of an untraced pass has the basis of others, which need not lie at an end.
    if len(picked) == 1 and not (trials.are_partial and picked.isdisjoint(ends)):
        return ends.get(picked.pop())
    if choice.picked and values and not trials.are_partial:
        return None
    if choice.side is None:
        return "best"
    return "best" if (choice.side == "greatest") == (sign > 0) else "worst"
