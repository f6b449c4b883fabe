"""Whether a model is tested on other rows later, so that its earlier score was not the result."""

from collections.abc import Callable, Iterable, Iterator

from replaudit.provenance.rows import Ids, RowIndex, disjoint, distinct
from replaudit.provenance.scoring import Scoring


def later_tests(
    index: RowIndex,
    scoring: Scoring,
    used: Ids,
    among: Iterable[Scoring],
    tested: Callable[[Scoring], Ids],
) -> Iterator[Scoring]:
    """The later scores whose `tested` rows avoid the `used` ones.

    Their model must have learned from some of the earlier one's rows, or it is another study's.
    """
    own = distinct(used, index.row_set(scoring.fits[0].outcome))
    for later in among:
        if (
            later.score.id > scoring.score.id
            and not disjoint(index.row_set(later.fits[0].outcome), own)
            and disjoint(tested(later), used)
        ):
            yield later
