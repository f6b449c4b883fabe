"""The text that LaTeX would print for some tokens."""

import re
import unicodedata
from collections.abc import Iterable

from replaudit.exhibits.numbers import raised
from replaudit.exhibits.paper.latex.tokens import (
    PARAGRAPH,
    Malformed,
    Stream,
    Token,
    environment,
    tokenize,
)


def _table(rows: dict[str, str]) -> dict[str, str]:
    return {f"\\{name}": value for value, names in rows.items() for name in names.split()}


# The arguments that print nothing. What follows them is read as ordinary text.
SILENT = _table(
    {
        "{": "phantom hphantom vphantom label index noalign cline hhline pagestyle thispagestyle "
        "bibliographystyle bibliography setstretch linespread sisetup hypersetup rowfont "
        "scalebox hypertarget date tag theoremstyle pagenumbering Xhline graphicspath geometry",
        "{{": "multicolumn setlength addtolength fontsize setcounter addtocounter",
        "{{{": "specialrule addcontentsline definecolor rowcolors tinytableDefineColor",
        "*{": "hspace vspace",
        "*{{": "resizebox",
        "*[{": "includegraphics captionsetup",
        "[{": "color textcolor cellcolor rowcolor arrayrulecolor colorbox rotatebox usepackage "
        "documentclass author affil SetCell SetRow",
        "[{{": "rule",
        "[({": "cmidrule cdashline",
        "[": "makecell shortstack thead num item footnotemark hdashline tablenum Gape",
        "[[": "makebox",
        "[[[{": "parbox",
        "{[[": "raisebox",
        "[{[{[": "multirow",
    }
)
OPENINGS = {
    "tabular": "[{",
    "tabular*": "{[{",
    "tabularx": "{[{",
    "tabulary": "{[{",
    "xltabular": "[{{",
    "longtable": "[{",
    "supertabular": "{",
    "xtabular": "{",
    "NiceTabular": "[{[",
    "array": "[{",
    "minipage": "[[[{",
    "subtable": "[{",
    "adjustbox": "{",
    "adjustwidth": "{{",
    "spacing": "{",
    "multicols": "{",
    "wraptable": "[{{",
    "tablenotes": "[",
    "TableNotes": "[",
    "threeparttable": "[",
    "table": "[",
    "table*": "[",
    "sidewaystable": "[",
}
_SYMBOLS = (
    _table(
        {
            "*": "ast star textasteriskcentered",
            "†": "dag dagger textdagger",
            "‡": "ddag ddagger",
            "<": "textless lt",
            ">": "textgreater gt",
            "≤": "le leq leqslant",
            "≥": "ge geq geqslant",
            "±": "pm textpm",
            "\u00d7": "times texttimes",
            "\u2212": "textminus",
            "\u2013": "textendash",
            "\u2014": "textemdash",
            "·": "cdot",
            "≈": "approx",
            "~": "sim",
            "∞": "infty",
            "°": "circ degree",
            "…": "dots ldots cdots",
            "✓": "checkmark",
            "£": "pounds",
            "€": "euro",
            "§": "S",
            "ß": "ss",
            "%": "% percent",
            "[": "lbrack",
            "]": "rbrack",
            " ": "\\ , ; : quad qquad newline linebreak enspace space thinspace par",
        }
    )
    | {f"\\{sign}": sign for sign in "&$#_{} "}
    | {f"\\{name}": name for name in ("log", "ln", "exp", "min", "max")}
    | {"\\\n": " ", "~": " ", "&": " ", "{": "", "}": "", "$": "", "_": ""}
)
_ACCENTS = {"\\'": "\u0301", "\\`": "\u0300", '\\"': "\u0308", "\\^": "\u0302", "\\~": "\u0303"} | {
    "\\c": "\u0327",
    "\\v": "\u030c",
}
_RAISING = {"^", "\\textsuperscript", "\\sym", "\\tnote", "\\TblrNote", "\\tablenotemark"}
_CITATION = re.compile(r"\\(?:[Cc]ite\w*|\w+cite)")
_REFERENCE = re.compile(r"\\(?:eq|auto|page|name|[cCv])?ref")
_DIMENSION = re.compile(r"\s*[-+]?[\d.]+\s*(?:pt|em|ex|cm|mm|in|bp)\s*|[\d.]*\\\w+")
_RULES = {"\\\\", "\\tabularnewline", "\\toprule", "\\midrule", "\\bottomrule", "\\addlinespace"}


def text(tokens: Iterable[Token]) -> str:
    """The stream refuses an argument that nests too deep, which bounds the recursion."""
    stream = Stream(tokens)
    return ligatures("".join(printed(token, stream) for token in stream))


def inline(source: str) -> str:
    """The text of a formula in Markdown or HTML."""
    try:
        return text(tokenize(re.sub(r"(?<!\\)%", r"\\%", source), ""))
    except Malformed:
        return source


def ligatures(source: str) -> str:
    for typed, sign in ("---", "\u2014"), ("--", "\u2013"), ("``", '"'), ("''", '"'):
        source = source.replace(typed, sign)
    return source


def printed(token: Token, stream: Stream) -> str:
    """What one token prints. Its arguments are taken off the stream."""
    name = token.text
    if name in _RAISING:
        return raised(text(stream.argument()))
    if name in _RULES:
        drop_spacing(stream)
        return " "
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    if name[0] != "\\":
        return "\u2212" if name == "-" else name
    if name in _ACCENTS:
        return text(stream.argument()) + _ACCENTS[name]
    if name in ("\\footnote", "\\tablefootnote", "\\thanks"):
        stream.drop("[{")
        return ""
    if _CITATION.fullmatch(name) or _REFERENCE.fullmatch(name):
        stream.drop("*[[{" if _CITATION.fullmatch(name) else "*{")
        return "[ref]"
    return _command(token, stream)


def _command(token: Token, stream: Stream) -> str:
    name = token.text
    if name in ("\\frac", "\\tfrac", "\\SI", "\\qty", "\\numrange"):
        stream.drop("[")
        first, second = (text(stream.argument()) for _ in range(2))
        return first + {"\\numrange": " to ", "\\SI": " ", "\\qty": " "}.get(name, "/") + second
    if name in ("\\hskip", "\\vskip", "\\kern", "\\tabcolsep"):
        stream.take("=")
        stream.skip_space()
        following = next(iter(stream), token._replace(text=PARAGRAPH))
        length = _DIMENSION.match(following.text)
        if rest := following.text[length.end() if length else 0 :]:
            stream.push([following._replace(text=rest)])
        return " "
    stream.drop(SILENT.get(name) or OPENINGS.get(environment(token), ""))
    return _greek(name[1:])


def drop_spacing(stream: Stream) -> None:
    """`[1ex]` after a line end or a rule is a length, and `[159, 530]` the next row's text."""
    if stream.peek() != "[":
        return
    stream.skip_space()
    ahead = [token for _, token in zip(range(5), stream, strict=False)]
    texts = [token.text for token in ahead]
    end = texts.index("]") if "]" in texts else 0
    if end and _DIMENSION.fullmatch("".join(texts[1:end]).removeprefix("-")):
        del ahead[: end + 1]
    stream.push(ahead)


def _greek(name: str) -> str:
    case = "CAPITAL" if name[:1].isupper() else "SMALL"
    try:
        letter = name.removeprefix("var").upper().replace("LAMBDA", "LAMDA")
        return unicodedata.lookup(f"GREEK {case} LETTER {letter}")
    except KeyError:
        return ""
