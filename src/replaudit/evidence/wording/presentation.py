"""How the code presents a score: its printed label, its name, the comments around it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from operator import or_

from replaudit.evidence.wording.headings import comment_over, printed_over
from replaudit.evidence.wording.later_uses import Use, uses
from replaudit.languages.statement import Statement, Word
from replaudit.provenance.events import Event, Place, Show, Source
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.scoring import Scoring
from replaudit.study.source.survey import Survey
from replaudit.words.lists import holds, spelt
from replaudit.words.vocabulary import Says, name_says, prose_says

# Through how many assignments a score keeps its label.
_LABEL_HOPS = 4
_LONGEST_QUOTE = 70


@dataclass(frozen=True)
class Cue:
    """Words at a place; `kind` is "label", "name" or "comment"."""

    says: Says
    kind: str
    quote: str
    place: Place


class Presentation:
    def __init__(self, provenance: Provenance, survey: Survey) -> None:
        self._provenance = provenance
        self._survey = survey
        self._cue = cache(self._first_cue)
        self.statement = cache(self._statement_at)

    def cue(self, scoring: Scoring) -> Cue | None:
        """The words nearest to the score that speak of held-out or training rows.

        Where equally near words speak of both, the cue says both.
        """
        made = scoring.predictions[0] if scoring.predictions else scoring.score
        return self._cue(scoring.score.site, made.place)

    def _statement_at(self, place: Place) -> Statement | None:
        """The narrowest statement at a place, and of several on one line the last."""
        around = [
            s for s in self._survey.statements(place.file) if s.line <= place.line <= s.end_line
        ]
        return min(reversed(around), key=lambda s: s.end_line - s.line, default=None)

    def mentions(self, events: Iterable[Event], word_list: str) -> bool:
        """Whether words or comments at some events, or at calls that led to them, are in a list."""
        return any(
            holds(text, word_list)
            for place in dict.fromkeys(place for event in events for place in event.site)
            if (s := self.statement(place))
            for text in (
                *(s.comment, self._comment_over(place.file, s), s.function or ""),
                *(word.text for word in s.words),
            )
        )

    def _first_cue(self, site: tuple[Place, ...], predicted: Place) -> Cue | None:
        for tier in self._tiers(site, predicted):
            if cues := [cue for cue in tier if cue.says]:
                says = _together(cue.says for cue in cues)
                return Cue(says, cues[0].kind, cues[0].quote, cues[0].place)
        return None

    def _tiers(self, site: tuple[Place, ...], predicted: Place) -> Iterator[Iterable[Cue]]:
        """From the plainest statement of what a score is to the vaguest.

        A helper's caller comes before the helper, whose names serve every caller.
        """
        found = [(depth, self.statement(site[depth])) for depth in reversed(range(len(site)))]
        for depth, statement in found:
            if statement is None:
                continue
            if depth and self._serves_another_test(site, depth):
                yield from self._where_shown(site)
                continue
            for tier in self._own_tiers(site[depth].file, statement):
                cues = list(tier)
                if any(cue.says for cue in cues) and site[: depth + 1] in self._also_held_out:
                    cues.append(Cue(Says.TRAINING, "name", "", site[depth]))
                yield cues
        if statement := self.statement(predicted):
            yield self._words(predicted.file, statement.words, "target", "name")
        for place in (*reversed(site), predicted):
            if statement := self.statement(place):
                yield from self._headings(place.file, statement)
        for place in site if site[:1] not in self._also_held_out else ():
            # "test" alone says little here, as a function may test a hypothesis.
            name = (statement.function if (statement := self.statement(place)) else None) or ""
            if holds(name, "held_out"):
                yield [Cue(name_says(name), "name", name, place)]

    def _serves_another_test(self, site: tuple[Place, ...], depth: int) -> bool:
        """The call also makes a truly held-out score, so its words may be meant for that one."""
        return any(other[depth - len(site) :] == site[depth:] for other in self._tests - {site})

    def _where_shown(self, site: tuple[Place, ...]) -> Iterator[Iterable[Cue]]:
        """The words of the statements that print or write this score, and no held-out one."""
        sites = {s.score.id: s.score.site for s in self._provenance.scorings}
        for show in self._provenance.trace.all(Show):
            shown = {sites.get(number) for number in show.scores}
            own = site in shown and shown.isdisjoint(self._tests - {site})
            if own and (statement := self.statement(show.place)):
                title = self._direct_title(show.file, statement)
                yield self._words(show.file, (*statement.words, *title), "text", "name")

    def _headings(self, file: str, statement: Statement) -> Iterator[Iterable[Cue]]:
        """A heading over a truly held-out score says nothing of other scores below it."""
        script, honest = self._survey.statements(file), list(self._held_out_statements(file))
        if all(other.heading != statement.heading for other in honest):
            comment = self._comment_over(file, statement)
            yield [_prose("comment", comment, Place(file, statement.line))]

        def titles(score: Statement) -> list[Statement]:
            shown = (score, *(use.statement for use in uses(score, script)))
            return [title.statement for each in shown if (title := printed_over(each, script))]

        taken = {title for other in honest for title in titles(other)}
        for title in titles(statement):
            if title not in taken:
                yield self._words(file, title.words, "text")

    def _comment_over(self, file: str, statement: Statement) -> str:
        return comment_over(statement, self._survey.statements(file), self._survey.lines(file))

    def _direct_title(self, file: str, statement: Statement) -> tuple[Word, ...]:
        title = printed_over(statement, self._survey.statements(file))
        return title.statement.words if title and title.direct else ()

    def _own_tiers(self, file: str, statement: Statement) -> Iterator[Iterable[Cue]]:
        yield self._words(file, statement.words, "text")
        yield from self._later_labels(file, statement)
        yield self._words(file, statement.words, "target", "keyword")
        yield [_prose("comment", statement.comment, Place(file, statement.line))]
        yield self._words(file, self._direct_title(file, statement), "text")
        yield self._words(file, statement.words, "name")

    def _later_labels(self, file: str, statement: Statement) -> Iterator[Iterable[Cue]]:
        """The labels under which the statement's result is printed or stored, nearest first."""
        own_names = [cue for cue in self._words(file, statement.words, "target") if cue.says]
        # A score that is named for the training rows is that, whatever it goes into.
        training = [cue for cue in own_names if Says.TRAINING in cue.says]
        script, carriers = self._survey.statements(file), [statement]
        # A table of results may hold truly held-out scores too, and be labelled for those.
        stored = not self._also_held_out
        for _ in range(1 if own_names else _LABEL_HOPS):
            found = [use for carrier in carriers for use in uses(carrier, script, stored)]
            found = [use for use in found if not self._is_comparison(file, use)]
            labels = [
                word
                for use in found
                for word in use.label or self._direct_title(file, use.statement)
            ]
            if labels:
                yield [*self._words(file, labels, "text", "keyword", "target"), *training]
            carriers = list(dict.fromkeys(use.statement for use in found))

    def _is_comparison(self, file: str, use: Use) -> bool:
        """A label that also covers a truly held-out score may well be speaking of that one."""
        for honest in self._held_out_statements(file):
            beside = honest == use.statement or not use.companions.isdisjoint(
                honest.texts("target")
            )
            if use.companions and beside:
                return True
        return False

    def _held_out_statements(self, file: str) -> Iterator[Statement]:
        places = {site[-1] for site in self._also_held_out if site[-1].file == file}
        return filter(None, map(self.statement, places))

    def _words(self, file: str, words: Iterable[Word], *kinds: str) -> Iterator[Cue]:
        for word in words:
            if word.kind not in kinds or word.text in self._columns:
                continue
            place = Place(file, word.line)
            if word.kind == "text":
                text = self._column_phrases.sub("", spelt(word.text))
                yield Cue(prose_says(text), "label", _quote(word.text), place)
            elif not (word.kind == "keyword" and word.text == "test"):
                yield Cue(name_says(word.text), "name", word.text, place)

    @cached_property
    def _tests(self) -> set[tuple[Place, ...]]:
        """The sites of the scores that are truly held out."""
        scorings = self._provenance.scorings
        return {s.score.site for s in scorings if s.is_held_out}

    @cached_property
    def _also_held_out(self) -> set[tuple[Place, ...]]:
        """The code that gives a truly held-out score, as each first part of that score's site."""
        return {site[:depth] for site in self._tests for depth in range(1, len(site) + 1)}

    @cached_property
    def _columns(self) -> frozenset[str]:
        """A column such as `test_score` is data, and says nothing of how a score is meant."""
        sources = self._provenance.trace.all(Source)
        return frozenset(c for s in sources for c in s.columns if " " in spelt(c) and name_says(c))

    @cached_property
    def _column_phrases(self) -> re.Pattern[str]:
        return re.compile("|".join(rf"\b{spelt(column)}s?\b" for column in self._columns) or "$^")


def _together(sayings: Iterable[Says]) -> Says:
    return reduce(or_, sayings, Says.NOTHING)


def _prose(kind: str, text: str, place: Place) -> Cue:
    lines = [line for line in text.splitlines() if prose_says(line)]
    says = _together(map(prose_says, lines))
    return Cue(says, kind, _quote(lines[0] if lines else ""), place)


def _quote(text: str) -> str:
    words = " ".join(text.replace("\\n", " ").split()).strip("#:=-*,( ")
    return words if len(words) <= _LONGEST_QUOTE else words[: _LONGEST_QUOTE - 1] + "…"
