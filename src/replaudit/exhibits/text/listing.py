"""The results in the paper's sentences, as `audit.json` lists them."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from replaudit.exhibits.document import Number, Sentence
from replaudit.exhibits.exhibits import Exhibits
from replaudit.exhibits.matching import quantities
from replaudit.exhibits.matching.output_index import SHORT
from replaudit.exhibits.outputs.output import TEXT, Output
from replaudit.exhibits.paper import drafts
from replaudit.exhibits.text.recomputation import recomputed
from replaudit.exhibits.text.sources import Hit, Sources
from replaudit.exhibits.text.stated_results import figures, stated_results
from replaudit.grouping import grouped
from replaudit.result.text_results import TextNumber, TextResult, TextTest

_NOT_RUN = "Some code did not run, or its output was not read."
_FOREIGN = "The sentence may speak of other work."
_SHORT = "Equal values occur, but no more than chance would give."


def text_results(exhibits: Exhibits) -> tuple[TextResult, ...]:
    if not exhibits.papers:
        return ()
    listing = _Listing(exhibits)
    tests = grouped(recomputed(exhibits.papers), lambda each: id(each.test.sentence))
    results = (
        TextResult(
            text=sentence.text,
            file=sentence.file,
            line=sentence.line,
            page=sentence.page,
            numbers=tuple(listing.numbers(sentence)),
            tests=tuple(
                TextTest(text=each.test.text, status=each.status, p=each.p, note=each.note)
                for each in tests.get(id(sentence), ())
            ),
        )
        for paper in exhibits.papers
        for sentence in paper.sentences
    )
    return tuple(each for each in results if each.numbers or each.tests)


class _Listing:
    """It gives no value or label of an output, which may be those of one row of the data."""

    def __init__(self, exhibits: Exhibits) -> None:
        self._exhibits = exhibits
        own = {file for paper in exhibits.papers for file in paper.files}
        short = [e for e in exhibits.outputs if e.is_text or e.sheet.values.size <= SHORT]
        self._rerun = [each for each in short if not each.shipped]
        self._shipped = [e for e in short if e.shipped and e.path not in own and not _is_prose(e)]
        tables = [each.exhibit.sheet for each in exhibits.tables]
        self._sources = (
            _sources(self._rerun),
            Sources(tables, [False] * len(tables)),
            _sources(self._shipped),
        )
        self._scores = {
            (id(each.sentence), id(each.number)): each.scores[0]
            for each in exhibits.quoted_numbers
            if each.quantity and each.scores and figures(each.number) > 1
        }

    def numbers(self, sentence: Sentence) -> Iterator[TextNumber]:
        stated = stated_results(sentence)
        numbers = [number for _, number in stated]
        hits = [each.of(numbers, sentence.text) for each in self._sources]
        for (start, number), *found in zip(stated, *hits, strict=True):
            yield self._number(sentence, start, number, *found)

    def _number(
        self,
        sentence: Sentence,
        start: int,
        number: Number,
        rerun: Hit | None,
        table: Hit | None,
        shipped: Hit | None,
    ) -> TextNumber:
        made = partial(TextNumber, text=number.text, start=start)
        label = self._exhibits.tables[table.sheet].table.label if table else None
        if score := self._scores.get((id(sentence), id(number))):
            return _from(made(status="matched"), score.output, score.index[0])
        if table and table.firm and (source := self._behind(table)):
            return _from(made(status="matched", table=label), *source)
        if rerun and rerun.firm:
            return _from(made(status="matched"), self._rerun[rerun.sheet], rerun.index[0])
        if table and table.firm:
            return made(status="table", table=label)
        if shipped and shipped.firm:
            return _from(made(status="shipped"), self._shipped[shipped.sheet], shipped.index[0])
        if quantities.is_benchmark(sentence.text):
            return made(status="unchecked", note=_FOREIGN)
        if table and table.is_worth_a_look:
            return made(status="possible", table=label)
        for hit, outputs in (rerun, self._rerun), (shipped, self._shipped):
            if hit and hit.is_worth_a_look:
                return _from(made(status="possible"), outputs[hit.sheet], hit.index[0])
        if rerun or table or shipped:
            return made(status="unchecked", note=_SHORT)
        if not self._exhibits.whole:
            return made(status="unchecked", note=_NOT_RUN)
        return made(status="unmatched")

    def _behind(self, hit: Hit) -> tuple[Output, int] | None:
        """The rerun's source of a table's number."""
        comparison = self._exhibits.tables[hit.sheet]
        judgement = comparison.judgements[[*comparison.exhibit.sheet.origins].index(hit.index)]
        found = judgement.counterpart
        if judgement.status == "matched" and found and not found.output.shipped:
            return found.output, found.index[0]
        return None


def _is_prose(output: Output) -> bool:
    """The sentences of notes and drafts compute nothing."""
    return output.section == TEXT and (output.path or "").lower().endswith(drafts.ENDINGS)


def _sources(outputs: Sequence[Output]) -> Sources:
    return Sources([each.sheet for each in outputs], [each.is_text for each in outputs])


def _from(number: TextNumber, output: Output, row: int) -> TextNumber:
    place = output.origin_of(row).place
    file, line = place or (output.path, output.lines[row] if output.lines else None)
    return replace(number, output=output.name, file=file, line=line)
