"""How the code presents a score: its printed label, its name, the comments around it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from operator import or_

from replaudit.provenance.events import Event, Place, Source
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.scoring import Scoring
from replaudit.rules.uses import Use, uses
from replaudit.rules.vocabulary import Says, name_says, prose_says
from replaudit.study.statement import Statement, Word
from replaudit.study.survey import Survey
from replaudit.words.lists import holds, spelt

# How many statements a comment heads, and through how many assignments a score keeps its label.
_HEADING_REACH = 6
_LABEL_HOPS = 3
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
        return self._cue(scoring.score.site, scoring.predictions[0].place)

    def _statement_at(self, place: Place) -> Statement | None:
        """The narrowest statement at a place, and of several on one line the last."""
        around = [
            s for s in self._survey.statements(place.file) if s.line <= place.line <= s.end_line
        ]
        return min(reversed(around), key=lambda s: s.end_line - s.line, default=None)

    def mentions(self, events: Iterable[Event], word_list: str) -> bool:
        """Whether words or comments at some events, or at calls that led to them, are in a list."""
        statements = (self.statement(place) for event in events for place in event.site)
        return any(
            holds(text, word_list)
            for s in statements
            if s
            for text in (s.comment, _heading(s), s.function or "", *(w.text for w in s.words))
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
            for tier in self._own_tiers(site[depth].file, statement):
                cues = list(tier)
                if any(cue.says for cue in cues) and site[: depth + 1] in self._also_held_out:
                    cues.append(Cue(Says.TRAINING, "name", "", site[depth]))
                yield cues
        if statement := self.statement(predicted):
            yield self._words(predicted.file, statement.words, "target", "name")
        for place in (*reversed(site), predicted):
            if (statement := self.statement(place)) and self._heads_only(place, statement):
                yield [_prose("comment", _heading(statement), Place(place.file, statement.line))]

    def _own_tiers(self, file: str, statement: Statement) -> Iterator[Iterable[Cue]]:
        yield self._words(file, statement.words, "text")
        yield from self._later_labels(file, statement)
        yield self._words(file, statement.words, "target", "keyword")
        yield [_prose("comment", statement.comment, Place(file, statement.line))]
        statements = self._survey.statements(file)
        for before in statements[: statements.index(statement)][-1:]:
            if all(word.kind in ("call", "text") for word in before.words):
                yield self._words(file, before.words, "text")
        yield self._words(file, statement.words, "name")

    def _later_labels(self, file: str, statement: Statement) -> Iterator[Iterable[Cue]]:
        """The labels under which the statement's result is printed or stored, nearest first."""
        own_names = [cue for cue in self._words(file, statement.words, "target") if cue.says]
        # A score that is named for the training rows is that, whatever it goes into.
        training = [cue for cue in own_names if Says.TRAINING in cue.says]
        script, carriers = self._survey.statements(file), [statement]
        for _ in range(1 if own_names else _LABEL_HOPS):
            found = [use for carrier in carriers for use in uses(carrier, script)]
            found = [use for use in found if not self._is_comparison(file, use)]
            if labels := [word for use in found for word in use.label]:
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

    def _heads_only(self, place: Place, statement: Statement) -> bool:
        """A comment over a truly held-out score says nothing of other scores below it."""
        others = self._held_out_statements(place.file)
        return all(other.heading != statement.heading for other in others)

    @cached_property
    def _also_held_out(self) -> set[tuple[Place, ...]]:
        """The code that gives a truly held-out score, as each first part of that score's site."""
        scorings = self._provenance.scorings
        sites = {s.score.site for s in scorings if s.in_fit == 0 and not s.mismatched}
        return {site[:depth] for site in sites for depth in range(1, len(site) + 1)}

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


def _heading(statement: Statement) -> str:
    return statement.heading if statement.distance <= _HEADING_REACH else ""


def _prose(kind: str, text: str, place: Place) -> Cue:
    lines = [line for line in text.splitlines() if prose_says(line)]
    says = _together(map(prose_says, lines))
    return Cue(says, kind, _quote(lines[0] if lines else ""), place)


def _quote(text: str) -> str:
    words = " ".join(text.replace("\\n", " ").split()).strip("#:=-*,( ")
    return words if len(words) <= _LONGEST_QUOTE else words[: _LONGEST_QUOTE - 1] + "…"
