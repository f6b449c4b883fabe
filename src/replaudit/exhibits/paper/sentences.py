"""The sentences of a document that hold numbers, or say how its tests were done.

Numbers that only point somewhere are left out.
"""

import re
from collections.abc import Iterable, Iterator

from replaudit.exhibits.document import Number, Sentence
from replaudit.exhibits.numbers import number, pattern, plain, tidy
from replaudit.exhibits.paper.raw_document import Passage
from replaudit.words.lists import holds

REFERENCES = re.compile(
    r"(?i)(?:[\dIVX]+\.? )?(?:references?(?: cited| and notes)?|bibliogra\w+|works cited"
    r"|literature cited|literatur(?:verzeichnis)?|références|referencias):?"
)
_LONGEST_SENTENCE = 3000
_END = re.compile(r"[.!?][\"')\u201d\u2019]*(?:\^[\d,]+)?\s+(?=[\"'(\u201c]?[A-ZÀ-Þ])")
_ABBREVIATION = re.compile(r"(?:\b(?:al|e\.g|i\.e|cf|vs|Figs?|Tab|Eqs?|No|Dr|Mr|St)|\b[A-Z])$")
_ITEM = r"\(?(?:[A-Z]\.?)?\d+(?:\.\d+)*[a-z]?\)?"
_MONTH = (
    r"(?:January|February|March|April|May|June|July|August|September|October|November|December)"
)
_POINTER = re.compile(
    r"\bpp\. ?\d+(?:(?:, | ?-+ ?)\d+\b(?![.,]\d|%))+"
    r"|\b(?i:table(?:au)?|tabelle|tabla|tab\.|figure|figs?\.|(?:sub)?section|sec\.|chapter|appendix"
    r"|equation|eqs?\.|model|column|row|panel|page|pp?\.|footnote|note|hypothesis|step|study|wave"
    r"|experiment|theorem|lemma|proposition|specification|version|vol\.|no\.)s?"
    rf" ?{_ITEM}(?:(?:, | ?-+ ?|,? (?:and|to|or|&) )\(?[A-Z]?\d{{1,2}}[a-z]?\b(?![.,]\d|%)\)?)*"
    r"|§ ?[\d.]+|\[\d{1,3}(?:(?:, ?| ?- ?)\d{1,3})*\]|(?<!\S)\(\d{1,2}\)"
    r"|(?:https?://|doi:|www\.)\S+|\d+(?:\.\d+){2,}(?![\d,])|\d+/\d+/\d+|\d{4}-\d\d-\d\d"
    rf"|{_MONTH} \d{{1,2}}\b|\b\d{{1,2}} {_MONTH}|^\d{{1,2}}(?:\.\d+)*\.? (?=[A-Z])"
    r"|(?<=[.!?] )\d{1,2}(?:\.$| (?=[A-Z]))|(?<=#)\d+"
    r"|(?<![\d.,])(?<!= )(?<!=)(?:1[6-9]|20)\d\d(?![.,]?\d)"
    r"(?! (?:obs|cases|rows|resp|partic|subj|patients))"
    r"(?:[a-z]\b)?(?:[-/]+\d{2,4}\b|[:,] ?\d{1,4}(?:-+ ?\d+)?(?=[);]))?"
)
_CODE = re.compile(r" <- |(?:^| )## |%>%")
_LEVEL_NAME = re.compile(r"9[059] ?% ?(?:C[rI]|confidence|credible)")


def sentences(passages: Iterable[Passage], comma: bool) -> Iterator[Sentence]:
    in_references = False
    for passage in passages:
        if REFERENCES.fullmatch(tidy(passage.text)):
            in_references = True
        elif passage.heading:
            in_references = False
        elif not in_references:
            yield from _split(passage, comma)


def _split(passage: Passage, comma: bool) -> Iterator[Sentence]:
    source, start, line = passage.text, 0, passage.line
    ends = [
        found.end()
        for found in _END.finditer(source)
        if not _ABBREVIATION.search(source[max(0, found.start() - 6) : found.start()])
    ]
    previous = ""
    for end in [*ends, len(source)]:
        piece = source[start:end]
        text = tidy(piece)
        is_worded = len(text) <= _LONGEST_SENTENCE and re.search(r"[^\W\d]{2}", text)
        is_prose = is_worded and not _CODE.search(text)
        numbers = tuple(_results(text, comma)) if is_prose else ()
        if numbers or (is_prose and holds(text, "test_convention")):
            blank = piece[: len(piece) - len(piece.lstrip())].count("\n")
            first = None if line is None else line + blank
            yield Sentence(text, numbers, passage.file, first, passage.page, previous)
        previous = text
        start, line = end, None if line is None else line + piece.count("\n")


def _results(sentence: str, comma: bool) -> Iterator[tuple[int, Number]]:
    if not re.search("[0-9]", sentence):
        return
    text = plain(sentence)
    for pointer in _POINTER, _LEVEL_NAME:
        text = pointer.sub(lambda found: "_" * len(found[0]), text)
    for found in pattern(comma).finditer(text):
        start, end = found.span("own")
        before, after = text[max(0, start - 2) : start], text[end : end + 2]
        if re.search(r"[\w^]$|[^\W\d]-$|\d[.,]$|\^-$", before) or re.match(r"\w|-[^\W\d]", after):
            continue
        if found["sign"] and (" " in found["sign"] or sentence[start] == "\u2014"):
            found = pattern(comma).search(text, found.end("sign")) or found
        yield found.start("own"), number(found, comma)
