"""A fit or a score rests on random draws that no seed fixes."""

from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.grouping import grouped
from replaudit.provenance.events import Draw, Event, Fit, Value
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule


def _only_reorders(draw: Draw, result: Event, estimated: set[int]) -> bool:
    """A statistical model of all the rows is the same in whatever order they come."""
    picks = draw.resample
    if not (picks and isinstance(result, Fit) and result.id in estimated) or picks.replace:
        return False
    both = draw.id in result.features.draws and draw.id in result.outcome.draws
    return both and picks.size == picks.population == result.rows


def check(case: Case) -> Iterator[Fault]:
    unseeded = {draw.id: draw for draw in case.provenance.trace.all(Draw) if not draw.seeded}
    results: list[Event] = [*case.provenance.fits, *(s.score for s in case.provenance.scorings)]
    values = case.provenance.trace.all(Value)
    estimated = {value.fit for value in values if "standard error" in value.columns}
    resting = [
        (unseeded[draw], result)
        for result in results
        for draw in result.all_draws
        if draw in unseeded and not _only_reorders(unseeded[draw], result, estimated)
    ]
    # One seed at the top mends a whole script.
    for pairs in grouped(resting, lambda pair: pair[0].site[-1].file).values():
        draws = sorted({draw.place: draw for draw, _ in pairs}.values(), key=lambda draw: draw.id)
        affected = {result.site: result for _, result in pairs}.values()
        yield Fault(
            severity="note",
            at=draws[0],
            message=(
                f"No seed fixes the random draw by {draws[0].function}, so the results at "
                f"{phrases.listed(str(result.place) for result in affected)} change with each run."
            ),
            mend="Set a seed before the first draw, and pass one to whatever takes its own.",
            related=[
                *((draw, "This draw has no seed either.") for draw in draws[1:]),
                *((result, "This rests on the draw.") for result in affected),
            ],
        )


RULE = Rule("unseeded-result", check)
