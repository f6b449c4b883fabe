"""Withhold from a message all that cannot be shown to be harmless.

An error may print a value rounded, cut short or in any other form, so nothing is looked for in the
data. A message keeps what is public, the sentences that libraries write, and its counts.
"""

import math
import re
from collections.abc import Iterator

from replaudit.privacy import known_words
from replaudit.privacy.public import MARK, Public

Piece = re.Match[str]

_LONGEST = 2000
_LONGEST_RUN = 4
# Where one of replaudit's own sentences goes on in the words of a study or of a library.
_FOREIGN = re.compile(
    r"(?:It failed with|It printed|failed here|(?:R|Python) says): |it is not valid \w+ (?=\()"
    r"|\b(?=\w+(?:Error|Exception): )"
)
_KIND = re.compile(
    r"(?:[\w.]*(?:Error|Exception|Warning|Exit|Interrupt|Iteration|\.error)|(?:[a-z_]+\.)+[A-Z]\w+)"
    r"(?:: |$)"
)
# R goes on to quote the lines. They are left out, as a study may parse a file of data.
_UNPARSED = re.compile(
    r"(?P<file>[^:]+)(?P<said>:\d+:\d+: unexpected (?:symbol|input|end of (?:input|line)|assignment"
    r"|(?:string|numeric) constant|SPECIAL|INCOMPLETE_STRING|'(?:[^\w\s']{1,3}|else|in|if|for)'))"
    r"(?: \d+:.*)?"
)
_COUNTED = (
    r"rows?|columns?|cols|features?|samples?|fields?|elements?|items?|values|levels?|dimensions?"
    r"|observations?|obs|members?|class(?:es)?|arguments?|positional|required|labels|[GMK]i?[Bb]"
)
# What a library says of sizes and versions. Each match is shown whole.
_COUNTS = (
    rf"\d+(?:\.\d(?= [GMK]))? (?:{_COUNTED})\b(?:, (?:data has|saw) \d+)?",
    r"(?:samples|rows): \[?\d+(?:, \d+)*\]?(?![.\d])",
    r"(?i:position|axis|size|length|dim|dimension|arg|status|saw|group|element|of length"
    r"|length of \w+|n_\w+)(?: |=| \()\d+\b(?![.:/-]\d)",
    r"(?:shapes?(?: of passed values is| mismatch)?|imply)(?:[ =]\((?:\d+,\s?)+\d*\)(?: and)?)+",
    r"(?:version|NumPy|pandas|Python|R|dplyr|tidyr|ggplot2) \d+\.\d+(?:\.\d+)*",
    r"[0-3][dD]\b|[0-3]-(?:[dD]\b|dimensional)",
)
# These are harmless in a study's own message too.
_FACTS = (
    r"\[(?:Errno|WinError) -?\d+\]",
    r"\d+(?:[.-]\d+){1,3} is (?:being |already )?loaded, but [<>=]+ [\d.-]+ is required",
    r"(?i:line|row) \d+\b(?![.:/-]\d)|(?:<text>|\w+\.[Rr]):\d+:\d+",
    r"`Import \w+` failed|[A-Za-z_][\w.]*\(\)",
    r"/\S+/site-packages/[\w/]+\.(?:py|so)",
    r"(?:package(?: called| or namespace load failed for)?|No module named|optional dependency)"
    r" ['\u2018\"`][A-Za-z][\w.]*['\u2019\"`]",
)
_PIECE = re.compile(
    rf"(?P<fact>(?<![\w.-])(?:{'|'.join(_FACTS)}))"
    rf"|(?P<count>(?<![\w.-])(?:{'|'.join(_COUNTS)}))"
    r"|(?P<pause>[.!?](?= |$)|[:=()\u2139\u2716\u2022]| - )"
    r"|(?P<quote>(?<!\w)b?(?:'.*?(?:'(?!\w)|$)|\".*?(?:\"(?!\w)|$)|`.*?(?:`|$)"
    r"|\u2018.*?(?:\u2019(?!\w)|$)|\u201c.*?(?:\u201d|$)))"
    r"|(?P<list>\[(?:[^\[\]]|\[[^\[\]]*\])*+(?:\]|.*$)|\{.*?(?:\}|$)|\bc\([^()]*\)?)"
    r"|(?P<word>(?:[/~]|\.{1,2}/|-(?=\d))?\w(?:[\w@/\\+'\u2019$-]|[.:,](?=[\d/\\])|\.(?=\w))*"
    r"(?:\u2026|\.\.\.)?)"
    r"|(?P<other>.)"
)
_QUOTED_NAME = re.compile(r"(?<=['\u2018\"`])[\w.]+(?=['\u2019\"`]$)")
_ITEM = re.compile(r"'([^']*)'|\"([^\"]*)\"|([^\s,\[\]{}()=:]+)")
_BEFORE_VALUES = re.compile(
    r"(?:[:=]|\b(?:values?|levels?|labels?|categor(?:y|ies)|string|data|keys?|convert|got"
    r"|columns?|variables?)) ?$"
)
_BEFORE_LEVELS = re.compile(r"\bnew levels? $")
_FEWEST_WORDS = 4
_TECHNICAL = re.compile(
    r"(?i)[:'\"`(\u2018]|argument|array|matri[xc]|vector|index|subscript|syntax|token|symbol|indent"
    r"|invalid|unexpected|undefined|overflow|memory|connection|division|numeric|column|formula"
    r"|dimension|length|error|implemented|found|denied|directory|file|converge|function|type"
)
_PATH = re.compile(r"[/\\]|\w\.[A-Za-z]\w{0,6}$")
_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\x00-\x7f]")
_MARKS = re.compile(rf"{re.escape(MARK)}(?:(?:[\s,;/-]|://)*{re.escape(MARK)})+")


def foreign(message: str, public: Public) -> str:
    """An error in the words of a study or a library."""
    text = " ".join(re.sub(r"\x1b\[[0-9;]*m", "", message).split())
    if (unparsed := _UNPARSED.fullmatch(text)) and public.is_name(unparsed["file"]):
        return unparsed["file"] + unparsed["said"]
    kind = found[0] if (found := _KIND.match(text)) else ""
    body = text[len(kind) : _LONGEST]
    # A KeyError puts quotes around a whole sentence, too.
    if re.fullmatch(r"(['\"]).*\[.*\].*\1", body):
        shown = body[0] + _sentences(body[1:-1], public) + body[0]
    else:
        shown = _sentences(body, public)
    return message if kind + shown == text else kind + shown


def quoting(message: str, public: Public) -> str:
    """One of the analysis's sentences, which may end in a foreign one."""
    if not (start := _FOREIGN.search(message)):
        return message
    return message[: start.end()] + foreign(message[start.end() :], public)


def recorded(message: str, public: Public) -> str:
    """One of a recorder's sentences, which may name a path, and end in a foreign one."""
    cut = start.end() if (start := _FOREIGN.search(message)) else len(message)

    def shown(found: re.Match[str]) -> str:
        text = found[0]
        words = {word.lower() for word in known_words.WORD.findall(text)}
        if _PATH.search(text) and not message.startswith("(", found.end()):
            return public.path(text)
        ours = words <= known_words.own() and not public.data.is_rare_level(text)
        named = public.shows_name(text) or _is_identifier(text, public)
        return text if named or (ours and not re.search(r"\d{4}|\d\.\d", text)) else MARK

    head = re.sub(r"[^\s\"`(),]*[^\s\"`(),.:;]", shown, message[:cut])
    return head + foreign(message[cut:], public)


def _sentences(text: str, public: Public) -> str:
    opening = " ".join(text.split()[:2])
    # The study's own message has the study's own words, so any other word came from its data.
    own = " " in opening and any(quote + opening in public.code for quote in "'\"")
    # A few everyday words may be an answer from a survey.
    own = own or (text.count(" ") < _FEWEST_WORDS - 1 and not _TECHNICAL.search(text))
    shown: list[str] = []
    clause: list[Piece] = []
    for piece in _PIECE.finditer(text):
        if piece.lastgroup == "pause":
            shown += [*_clause(clause, public, own), piece[0]]
            clause = []
        else:
            clause.append(piece)
    return _MARKS.sub(MARK, "".join([*shown, *_clause(clause, public, own)]))


def _clause(pieces: list[Piece], public: Public, own: bool) -> Iterator[str]:
    words = [piece for piece in pieces if piece.lastgroup == "word"]
    denied, quoted = set[Piece](), set[Piece]()
    for run, text in runs(words):
        if _is_rare(text, public):
            denied.update(run)
        if len(run) == 2 and known_words.WORD.search(text) and public.in_code(text):
            quoted.update(run)
    doubted = 0 if own else _first_doubted(pieces, denied, public)
    for piece in pieces:
        text, wary = piece[0], piece.start() >= doubted
        match piece.lastgroup:
            case "quote":
                yield _quote(text, public, wary or _follows(piece, _BEFORE_VALUES))
            case "list":
                items = ("".join(item) for item in _ITEM.findall(text.removeprefix("c")))
                yield text if all(map(public.shows_name, items)) else MARK
            case "word" if piece not in quoted:
                yield MARK if piece in denied else _word(text, public, wary, len(words) == 1)
            case "fact" if (name := _QUOTED_NAME.search(text)) and _is_rare(name[0], public):
                yield text.replace(name[0], MARK)
            case "count" if wary:
                yield MARK
            case _:
                yield text


def _is_rare(text: str, public: Public) -> bool:
    return public.data.is_rare_level(text) and not public.in_code(text)


def _first_doubted(pieces: list[Piece], denied: set[Piece], public: Public) -> float:
    """A library's words count only inside a sentence that has no others. Alone, or beside an
    unknown word, they may as well be part of a value."""
    filled = [piece for piece in pieces if piece.lastgroup != "other"]
    if len(filled) == 1 and filled[0].lastgroup == "word":
        beside_a_bracket = re.search(r"[()] ?$", filled[0].string[: filled[0].start()])
        return math.inf if beside_a_bracket or _KIND.fullmatch(filled[0][0]) else 0
    for piece in filled:
        if _follows(piece, _BEFORE_LEVELS):
            return piece.start()
        if piece.lastgroup == "word" and re.fullmatch(r"[^\W\d_]+(['-][^\W\d_]+)*", piece[0]):
            known = _is_prose(piece[0], public) or public.shows_name(piece[0])
            if piece in denied or not known:
                return piece.start() if _follows(piece, _BEFORE_VALUES) else 0
    return math.inf


def _follows(piece: Piece, words: re.Pattern[str]) -> bool:
    return bool(words.search(piece.string[max(piece.start() - 30, 0) : piece.start()]))


def runs(words: list[Piece]) -> Iterator[tuple[list[Piece], str]]:
    for start, first in enumerate(words):
        for end in range(start + 1, min(start + _LONGEST_RUN, len(words)) + 1):
            yield words[start:end], first.string[first.start() : words[end - 1].end()]


def _word(text: str, public: Public, wary: bool, alone: bool) -> str:
    if _is_prose(text, public):
        # The code's comments have everyday words too, which says nothing of these.
        everyday = text.lower() in known_words.prose() and not public.is_name(text)
        if not wary or _KIND.fullmatch(text):
            return text
        if everyday and not alone:
            return MARK
    if public.shows_name(text):
        return text
    return public.path(text) if _is_path(text) else MARK


def _is_prose(text: str, public: Public) -> bool:
    parts = re.split(r"[-/]", text.lower().replace("\u2019", "'"))
    known = text.lower() in known_words.prose() or known_words.prose().issuperset(parts)
    return known or _is_identifier(text, public)


def _is_identifier(text: str, public: Public) -> bool:
    """Such as `sample_weight`, `read.table` or `SimpleImputer`."""
    parts = _PARTS.findall(text)
    known = (
        part.lower() in known_words.prose() or part in known_words.terms() or public.in_code(part)
        for part in parts
    )
    shaped = len(parts) > 1 and bool(re.fullmatch(r"[A-Za-z_.:$]+", text))
    return shaped and all(known) and not public.data.is_rare_level(text)


def _is_path(text: str) -> bool:
    """Dates have slashes too."""
    return bool(_PATH.search(text) and known_words.WORD.search(text))


def _quote(text: str, public: Public, wary: bool) -> str:
    found = re.fullmatch(r"(b?.)(.*?)(['\"`\u2019\u201d]?)", text)
    opening, inner, closing = found.groups() if found else ("", text, "")
    if public.shows_name(inner):
        return text
    if not wary and _is_identifier(inner.removesuffix("()"), public):
        return text
    whole = public.data.is_rare_level(inner) or not _is_path(inner)
    return opening + (MARK if whole else public.path(inner)) + closing
