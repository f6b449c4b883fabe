"""A choice is read off the screen, and then typed into a model by hand."""

from dataclasses import dataclass

import numpy as np

from replaudit.evidence import phrases
from replaudit.evidence.choices import offers
from replaudit.evidence.choices.offers import Offer
from replaudit.evidence.traced_study import TracedStudy
from replaudit.provenance import learned_steps
from replaudit.provenance.events import Derive, Fit
from replaudit.provenance.scoring import Scoring

_MOST_BY_CHANCE, _MOST_FOR_A_NOTE = 0.05, 0.2
# A place that fits more sets of variables is a search of its own.
_MOST_TYPED = 3

_VARIABLES = "The {count} variables of {model} are the very ones"
_ACCOUNTS = {
    "selector": _VARIABLES + " that {step} at {place} had selected",
    "lasso": _VARIABLES + " that the {step} at {place} had kept",
    "importance": _VARIABLES + " that the {step} at {place} had found most important",
    "p-value": _VARIABLES + " that remain of the {step} at {place} without its least significant",
    "some p-values": "The {step} at {place} showed p-values, and {model} lacks the variable that "
    "was least significant there",
    "correlation": "Of the variables in {step} at {place}, {model} has just those that went most "
    "closely with the outcome",
    "order": "The order {order} of {model} is the very one that {step} at {place} had found",
}


@dataclass(frozen=True)
class TypedChoice:
    fit: Fit
    offer: Offer
    chance: float

    @property
    def is_firm(self) -> bool:
        return self.chance <= _MOST_BY_CHANCE and not self.offer.doubtful

    @property
    def account(self) -> str:
        parts = (self.fit.order[:3], self.fit.order[3:] if any(self.fit.order[3:]) else ())
        return _ACCOUNTS[self.offer.by].format(
            count=len(self.fit.features.columns),
            model=phrases.fits([self.fit]),
            step=self.offer.step,
            place=self.offer.event.place,
            order="".join(f"({','.join(map(str, part))})" for part in parts if part),
        )


def typed_selection(study: TracedStudy, scoring: Scoring, fit: Fit) -> TypedChoice | None:
    """What saw a fit's scored rows, and had offered its very variables or its very order."""
    provenance = study.provenance
    if not (fit.outcome.columns and (fit.order or len(fit.features.columns) > 1)):
        return None
    offered = list((offers.orders if fit.order else offers.variables)(study, fit))
    same = [each for each in offered if each.matches]
    if not same or _is_traced(study, fit):
        return None
    tested = provenance.tested_rows(scoring, fit)
    # The same choice may also have come out of the training rows alone.
    if any(np.isin(tested, provenance.index.row_set(each.data)).mean() <= 0.5 for each in same):
        return None
    # In a simulation, the true variables are known beforehand.
    if any(source.kind in ("generated", "made") for source in provenance.index.sources(tested)):
        return None
    if len({_typed(each) for each in provenance.fits if each.site == fit.site}) > _MOST_TYPED:
        return None
    found = [
        TypedChoice(fit, offer, offer.chance * _tries(study, fit, offer, offered))
        for offer in same
        if offer.event.id < fit.id and not _was_planned(study, fit, offer)
    ]
    likely = (each for each in found if each.chance <= _MOST_FOR_A_NOTE)
    return max(likely, key=lambda each: each.is_firm, default=None)


def _typed(fit: Fit) -> frozenset[str] | tuple[int, ...]:
    return fit.order or fit.features.columns


def _tries(study: TracedStudy, fit: Fit, offer: Offer, offered: list[Offer]) -> int:
    """Each model that is typed has a chance to match each choice that is offered."""
    rivals = [each for each in study.provenance.fits if each.site == fit.site]
    searches = {each.event.site for each in offered}
    if offer.by == "order":
        rivals += [f for f in study.provenance.fits if f.order and f.site not in searches]
    elif offer.by != "selector":
        scored = (each.fits[0] for each in study.distinct if each.in_fit == 0)
        rivals += [each for each in scored if len(_typed(each)) <= len(_typed(fit))]
    typed = {_typed(each) for each in rivals if each.outcome.columns == fit.outcome.columns}
    return len(typed) * len({each.choice for each in offered if each.by == offer.by})


def _was_planned(study: TracedStudy, fit: Fit, offer: Offer) -> bool:
    """A model or a table had the same choice before it was offered."""
    tables = (each for each in study.provenance.trace.all(Derive) if each.id < offer.event.id)
    return _typed(fit) in (
        *map(_typed, offers.earlier_fits(study, fit, offer.event)),
        *(each.data.columns - fit.outcome.columns for each in tables),
    )


def _is_traced(study: TracedStudy, fit: Fit) -> bool:
    """Whether the code itself passed a choice on, which is then judged by the rows that it saw."""
    steps = learned_steps.steps(study.provenance, fit)
    return any(step.kind == "select" for step in steps) or bool(fit.order and fit.chosen)
