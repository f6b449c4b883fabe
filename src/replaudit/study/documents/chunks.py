"""The chunks of R Markdown, Quarto and Sweave: their options, and which of them would run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from replaudit.languages.python.language import PYTHON
from replaudit.languages.r import scanning
from replaudit.languages.r.cells import quoted
from replaudit.languages.r.language import R
from replaudit.languages.tokens import is_string, nesting
from replaudit.study.documents.front_matter import TRUTHS

_FENCE = re.compile(
    r"(?P<indent>[\t >]*)(?P<ticks>`{3,})\s*\{(?P<engine>\w+)(?P<header>(?:[ ,].*)?)\}\s*"
)
_BARE_FENCE = re.compile(r"[\t >]*`{3,}\s*")
_SHOWN = re.compile(r"\s*(`{3,})[^`]*")
_NOWEB = re.compile(r"(?P<indent>\s*)<<(?P<header>.*)>>=.*")
_NOWEB_END = re.compile(r"\s*@\s*(%.*)?|@ .*")
# knitr takes only the first spelling.
_PIPED = {True: re.compile(r"#\| \s*(.*)"), False: re.compile(r"\s*#\s*\|\s*(.*)")}
_YAML_OPTION = re.compile(r"([\w.-]+):\s+(!expr\s+|!r\s+)?(.*?)(?:\s+#.*)?\s*")
_ENGINES = {
    "r": R.name,
    "rscript": R.name,
    "python": PYTHON.name,
    "stata": "Stata",
    "julia": "Julia",
    "sas": "SAS",
    "octave": "Matlab",
    "matlab": "Matlab",
    "bash": "Shell",
    "sh": "Shell",
    "sql": "SQL",
    "stan": "Stan",
    "rcpp": "C++",
}
_NEVER = ("FALSE", "F", "false", "False")
# A text is no condition.
_ALWAYS = re.compile(r"T|TRUE|true|True|NULL|[\"'].*")
_NUMBERS = re.compile(r"[-\d:c(), L]*\d[)L ]*")
_RANGE = re.compile(r"(\d+)L?(?:\s*:\s*-?(\d+))?")
_DEFAULTS = re.compile(r"((?:knitr:::?)?opts_chunk)\$set\(\s*(?:list\()?")
_TEMPLATES = re.compile(r"([\w.]+)\s*=\s*list\(")
_SWEAVE_DEFAULTS = re.compile(r"\s*\\SweaveOpts\{(.*)\}")
_EXIT = re.compile(r"\s*(?:knitr:::?)?knit_exit\(")
_INLINE_EXIT = re.compile(r"`r +(?:knitr::)?knit_exit\(")


@dataclass(frozen=True)
class Chunk:
    """`start` and `end` index its fences, and `first` the first line of its `body`.

    Options are R code, under the names that knitr uses. `language` is None for a chunk that
    computes nothing, such as a diagram.
    """

    start: int
    end: int
    language: str | None
    options: Mapping[str, str]
    body: tuple[str, ...]
    first: int

    def texts(self, option: str) -> list[str]:
        found = scanning.tokens(self.options.get(option, ""))
        return [token[1:-1] for token in found if is_string(token)]


def chunks(lines: Sequence[str], noweb: bool) -> Iterator[Chunk]:
    """knitr finds a chunk even inside a plain fence, and Quarto's Jupyter engine does not."""
    opening = _NOWEB if noweb else _FENCE
    engines = (match["engine"].lower() for match in map(_FENCE.fullmatch, lines) if match)
    by_knitr = noweb or "r" in engines
    at = 0
    while at < len(lines):
        if not (match := opening.fullmatch(lines[at])):
            shown = None if by_knitr else _SHOWN.fullmatch(lines[at])
            at = (_shown_end(lines, at, shown[1]) if shown else at) + 1
            continue
        end = _noweb_end(lines, at) if noweb else _fence_end(lines, at, match)
        body = [line.removeprefix(match["indent"]) for line in lines[at + 1 : end]]
        options = options_in(match["header"])
        piped = list(takewhile(bool, map(_PIPED[by_knitr].fullmatch, body)))
        for line in filter(None, piped):
            options |= _piped_options(line[1])
        engine = options.get("engine", match.groupdict().get("engine", "r")).strip("\"'")
        language = _ENGINES.get(engine.lower())
        yield Chunk(at, end, language, options, tuple(body[len(piped) :]), at + 1 + len(piped))
        at = end if end < len(lines) and opening.fullmatch(lines[end]) else end + 1


def _shown_end(lines: Sequence[str], start: int, ticks: str) -> int:
    later = range(start + 1, len(lines))
    return next((n for n in later if _BARE_FENCE.fullmatch(lines[n]) and ticks in lines[n]), start)


def _noweb_end(lines: Sequence[str], start: int) -> int:
    later = range(start + 1, len(lines))
    ends = (n for n in later if _NOWEB_END.fullmatch(lines[n]) or _NOWEB.fullmatch(lines[n]))
    return next(ends, len(lines))


def _fence_end(lines: Sequence[str], start: int, opening: re.Match[str]) -> int:
    """Other fences in a chunk are its text. If none fits, any ends it, as in old knitr."""
    fence, loose = opening["indent"] + opening["ticks"], None
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if line.rstrip() == fence:
            return number
        if _FENCE.fullmatch(line) and line.startswith(fence):
            return loose or number
        if _BARE_FENCE.fullmatch(line):
            loose = loose or number
    return loose or len(lines)


def options_in(header: str) -> dict[str, str]:
    """The arguments of a call, as far as its closing bracket. A bare first one is the label."""
    parts, depth = [""], 0
    for token in scanning.tokens(header.strip(" ,")):
        depth += nesting(token)
        if depth < 0:
            break
        if token == "," and not depth:
            parts.append("")
        elif token[0] != "#":
            parts[-1] += token
    options = {}
    for part in filter(str.strip, parts):
        name, equals, value = (side.strip() for side in part.partition("="))
        if equals:
            options[name.split()[-1] if name else ""] = value
        else:
            options.setdefault("label", name)
    return options


def _piped_options(text: str) -> dict[str, str]:
    if not (match := _YAML_OPTION.fullmatch(text)):
        return options_in(text) if "=" in text else {}
    name, value = match[1].replace("-", "."), match[3].strip("\"'")
    if match[2]:
        return {name: value}
    if re.fullmatch(r"\[?[-\d, ]+\]?", match[3]) and name == "eval":
        return {name: f"c({value.strip('[]')})"}
    is_truth = value.lower() in TRUTHS and name != "label"
    return {name: str(TRUTHS[value.lower()]).upper() if is_truth else quoted(value)}


def evaluated(
    lines: Sequence[str], found: Sequence[Chunk], default: str
) -> tuple[list[tuple[Chunk, str]], int]:
    """The chunks that run, each with the R code of any condition, and where reading stops."""
    running: list[tuple[Chunk, str]] = []
    templates: dict[str, str] = {}
    at = 0
    for chunk in found:
        for number in range(at, chunk.start):
            if _INLINE_EXIT.search(lines[number]):
                return running, number
            if sweave := _SWEAVE_DEFAULTS.match(lines[number]):
                default = options_in(sweave[1]).get("eval", default)
        at = chunk.end + 1
        inherited = [templates[name] for name in chunk.texts("opts.label") if name in templates]
        condition = chunk.options.get("eval", [default, *inherited][-1])
        if condition in _NEVER:
            continue
        if _NUMBERS.fullmatch(condition):
            chunk, condition = replace(chunk, body=tuple(_picked(chunk.body, condition))), ""
        condition = "" if _ALWAYS.fullmatch(condition) else condition
        expressions = list(_expressions(chunk.body)) if chunk.language == R.name else []
        leaves = not condition and any(_EXIT.match(each[0]) for each in expressions)
        if leaves:
            body = ("" if _EXIT.match(e[0]) else line for e in expressions for line in e)
            return [*running, (replace(chunk, body=tuple(body)), "")], at
        running.append((chunk, condition))
        for expression in expressions:
            text = scanning.on_one_line(expression)
            default = _default_after(text, default, is_certain=not condition)
            for named in _TEMPLATES.finditer(text) if "opts_template$set(" in text else ():
                if own := options_in(text[named.end() :]).get("eval"):
                    templates[named[1]] = own
    return running, len(lines)


def _default_after(code: str, default: str, is_certain: bool) -> str:
    """A default that hangs on a condition is known only while the document runs."""
    for call in _DEFAULTS.finditer(code):
        if value := options_in(code[call.end() :]).get("eval"):
            is_plain = value in _NEVER or _ALWAYS.fullmatch(value)
            known = is_certain and is_plain and not call.start()
            default = value if known else f'{call[1]}$get("eval")'
    return default


def _expressions(body: Sequence[str]) -> Iterator[list[str]]:
    """The shortest runs of lines that are complete R. As for knitr, a comment is one too."""
    lines: list[str] = []
    for line in body:
        lines.append(line)
        if scanning.is_complete(lines):
            yield lines
            lines = []
    if lines:
        yield lines


def _picked(body: Sequence[str], numbers: str) -> Iterator[str]:
    """Numbers pick a chunk's expressions, or leave them out if they are negative."""
    ranges = [sorted((int(a), int(b or a))) for a, b in _RANGE.findall(numbers)]
    for number, lines in enumerate(_expressions(body), 1):
        is_named = any(low <= number <= high for low, high in ranges)
        yield from lines if is_named != ("-" in numbers) else [""] * len(lines)
