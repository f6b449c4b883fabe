"""The random draws behind the reported numbers that the rerun did not give."""

from collections.abc import Iterator

from replaudit.exhibits.matching.lookalikes import lookalikes
from replaudit.exhibits.outputs.output import Output
from replaudit.provenance.events import Draw, Score
from replaudit.rules.case import Case


def behind_shipped_outputs(case: Case) -> set[int]:
    """The ids of the draws on which a differing file may rest, unless it differs in every run."""
    exhibits = case.exhibits
    rows = ((rewrite.rerun, 0) for rewrite in exhibits.rewrites)
    return exhibits.draws_behind(each for each in rows if not exhibits.unseeded(*each))


def behind_paper(case: Case) -> set[int]:
    """The ids of the draws on which a differing number of the paper may rest."""
    exhibits, trace = case.exhibits, case.provenance.trace
    if not trace.all(Draw):
        return set()
    found = exhibits.draws_behind(_differing_rows(case))
    # A table with no source points to no output, but may name the score that it reports.
    sheets = [(t.table.caption, t.exhibit.sheet) for t in exhibits.tables if t.sourceless.any()]
    words = " ".join(" ".join((caption, *s.rows, *s.columns)) for caption, s in sheets).lower()
    for score in trace.all(Score) if words else ():
        if score.metric.lower() in words:
            found |= score.all_draws
    return found


def _differing_rows(case: Case) -> Iterator[tuple[Output, int]]:
    exhibits = case.exhibits
    for table in exhibits.tables:
        # The missing part of a table may be made beside the part that was found.
        partly = table.sourceless.any()
        for judgement in table.judgements:
            if (found := judgement.counterpart) and (partly or judgement.status == "differs"):
                yield found.output, found.index[0]
        if partly:
            yield from lookalikes(table.exhibit, table.sourceless, exhibits.outputs)
    for quote in exhibits.quoted_numbers:
        if quote.nearest and exhibits.is_missing(quote):
            yield quote.nearest.output, quote.nearest.index[0]
