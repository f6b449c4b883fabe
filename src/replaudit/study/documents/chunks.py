"""Find the chunks of R Markdown, Quarto and Sweave, and read their options."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from replaudit.study import scanning
from replaudit.study.documents.r_cells import quoted

_FENCE = re.compile(r"(?P<indent>[\t >]*)(?P<ticks>`{3,})\s*\{(?P<engine>\w+)(?P<header>.*)\}\s*")
_NOWEB = re.compile(r"(?P<indent>\s*)<<(?P<header>.*)>>=.*")
_NOWEB_END = re.compile(r"\s*@\s*(%.*)?|@ .*")
_PIPED = re.compile(r"\s*#\s?\|\s*(.*)")
_YAML_OPTION = re.compile(r"([\w.-]+):\s+(!expr\s+|!r\s+)?(.*?)(?:\s+#.*)?\s*")
_ENGINES = {
    "r": "R",
    "rscript": "R",
    "python": "Python",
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


@dataclass(frozen=True)
class Chunk:
    """`start` and `end` index its fences. Options are R code, under the names that knitr uses.

    `language` is None for a chunk that computes nothing, such as a diagram.
    """

    start: int
    end: int
    language: str | None
    options: Mapping[str, str]
    body: tuple[str, ...]

    def texts(self, option: str) -> list[str]:
        found = scanning.tokens(self.options.get(option, ""), "R")
        return [token[1:-1] for token in found if scanning.is_string(token)]


def chunks(lines: Sequence[str], noweb: bool) -> Iterator[Chunk]:
    opening = _NOWEB if noweb else _FENCE
    at = 0
    while at < len(lines):
        if not (match := opening.fullmatch(lines[at])):
            at += 1
            continue
        closing = _NOWEB_END if noweb else re.compile(rf"[\t >]*`{{{len(match['ticks'])},}}\s*")
        end = at + 1
        while end < len(lines) and not any(p.fullmatch(lines[end]) for p in (closing, opening)):
            end += 1
        body = [line.removeprefix(match["indent"]) for line in lines[at + 1 : end]]
        options = options_in(match["header"])
        for number, line in enumerate(body):
            if not (piped := _PIPED.fullmatch(line)):
                break
            options |= _piped_options(piped[1])
            body[number] = ""
        engine = options.get("engine", match.groupdict().get("engine", "r")).strip("\"'")
        yield Chunk(at, end, _ENGINES.get(engine.lower()), options, tuple(body))
        at = end


def options_in(header: str) -> dict[str, str]:
    """The arguments of a call, as far as its closing bracket. A bare first one is the label."""
    parts, depth = [""], 0
    for token in scanning.tokens(header.strip(" ,"), "R"):
        depth += (token in scanning.OPENING) - (token in scanning.CLOSING)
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
    value = match[3].strip("\"'")
    truth = {"true": "TRUE", "yes": "TRUE", "false": "FALSE", "no": "FALSE"}.get(value.lower())
    return {match[1].replace("-", "."): value if match[2] else truth or quoted(value)}
