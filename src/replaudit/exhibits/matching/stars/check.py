"""Mark the estimates whose stars contradict the table's legend."""

from collections.abc import Sequence

from replaudit.exhibits.matching.judgement import Judgement
from replaudit.exhibits.matching.output_index import OutputIndex
from replaudit.exhibits.matching.paper_table import PaperTable
from replaudit.exhibits.matching.stars import own_numbers
from replaudit.exhibits.matching.stars.estimates import estimates
from replaudit.exhibits.matching.stars.p_values import PValues
from replaudit.exhibits.matching.stars.significance import Tests, WrongStars


def wrong_stars(
    exhibit: PaperTable,
    judgements: Sequence[Judgement],
    indexes: Sequence[OutputIndex],
    whole: bool,
) -> dict[int, WrongStars]:
    """An output's p-value outranks what the table's rounded numbers suggest.

    A number that differs from its source says nothing of its stars.
    """
    if not (exhibit.table.legend and any(number.stars for number in exhibit.numbers)):
        return {}
    tests = Tests(exhibit)
    found = [
        each
        for each in estimates(exhibit)
        if all(judgements[c].status != "differs" for c in (each.cell, *each.beside.values()))
    ]
    by_outputs = PValues(tests, judgements, indexes, whole).verdicts(found)
    verdicts = {**own_numbers.wrong_stars(tests, found), **by_outputs}
    return {cell: verdict for cell in sorted(verdicts) if (verdict := verdicts[cell])}
