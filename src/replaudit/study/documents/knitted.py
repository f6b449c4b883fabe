"""The twin of an R Markdown, Quarto or Sweave document."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from replaudit.languages.language import Language
from replaudit.languages.r import cells, scanning
from replaudit.languages.r.language import R
from replaudit.languages.registry import LANGUAGES
from replaudit.study.documents import front_matter
from replaudit.study.documents.chunks import Chunk, chunks, evaluated
from replaudit.study.source.script import Source, comment

_SEXPR = r"\\Sexpr\{([^}]+)\}"
_INCLUDED = re.compile(
    r"\s*(?:\{\{<\s*include\s+[\"']?(\S+?\.(?:qmd|rmd))[\"']?\s*>\}\}|\\SweaveInput\{(.+?)\})\s*",
    re.I,
)
_REFERENCE = re.compile(r"\s*<<(.+)>>\s*")
_READS_CODE = re.compile(r"(?:\w+::)?(?:readLines|read_lines|read_utf8)\((.*)\)")


def twin(lines: Sequence[str], noweb: bool, project: Sequence[Sequence[str]] = ()) -> Source:
    """`project` has the YAML files whose settings the document inherits, the nearest first."""
    header = front_matter.length(lines)
    found = list(chunks(lines, noweb))
    evaluates = front_matter.evaluates(lines[: max(header - 1, 0)], *project)
    running, end = evaluated(lines, found, "TRUE" if evaluates else "FALSE")
    sizes: Counter[str | None] = Counter()
    for chunk, _ in running:
        sizes[chunk.language] += len(chunk.body)
    language = max(LANGUAGES.values(), key=lambda each: (sizes[each.name], each is R))
    code = [""] * header + [_prose(line, language, noweb) for line in lines[header:end]]
    code += [""] * (len(lines) + 1 - len(code))
    for chunk in found:
        code[chunk.start : chunk.end + 1] = [""] * (chunk.end + 1 - chunk.start)
    named = {c.options.get("label", "").strip("\"'"): c.body for c in found if any(c.body)}
    if any("read_chunk(" in line for line in lines):
        named = {label: (f".read_chunk({cells.quoted(label)})",) for label in _used(found)} | named
    for chunk, condition in running:
        if chunk.language != language.name:
            continue
        body = chunk.body
        # Chunk options are R code, so only R can carry them out.
        if language is R:
            code[chunk.start] = "; ".join(filter(None, _opening(chunk, condition, named)))
            body = tuple(_reuse(m[1], named) if (m := _REFERENCE.fullmatch(t)) else t for t in body)
        code[chunk.first : chunk.end] = language.plain_cell(body)
    foreign = sorted(
        name for name, size in sizes.items() if name and size and name != language.name
    )
    return Source(language.name, tuple(code[:-1]), foreign=tuple(foreign))


def _used(found: Sequence[Chunk]) -> Iterator[str]:
    """The labels whose code may come from a script that `read_chunk()` reads."""
    for chunk in found:
        references = (m[1].strip() for m in map(_REFERENCE.fullmatch, chunk.body) if m)
        label = chunk.options.get("label", "").strip("\"'")
        yield from filter(None, (label, *chunk.texts("ref.label"), *references))


def _prose(line: str, language: Language, noweb: bool) -> str:
    is_comment = noweb and line.lstrip().startswith("%")
    pieces = [] if is_comment else re.findall(_SEXPR if noweb else language.inline_code, line)
    code = list(map(language.plain_inline, pieces))
    if language is R and (included := _INCLUDED.fullmatch(line)):
        code = [_sourced(cells.quoted(included[1] or included[2]))]
    return f"{'; '.join(filter(None, code))} {comment(line)}".strip()


def _sourced(path: str) -> str:
    return f"source({path}, local = TRUE, print.eval = TRUE)"


def _opening(chunk: Chunk, condition: str, named: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """What the chunk's options ask for, which stands in place of its first fence."""
    if condition:
        # An `if` around the chunk would print only its last value, and fail as a whole.
        yield f".chunk_runs({scanning.on_one_line([condition])}, {chunk.end})"
    label = chunk.options.get("label", "").strip("\"'")
    reused = [] if any(chunk.body) else chunk.texts("ref.label") or ([label] if label else [])
    yield from (_reuse(name, named) for name in reused)
    read = _READS_CODE.fullmatch(chunk.options.get("code", ""))
    for files in (chunk.options.get("child"), chunk.options.get("file"), read and read[1]):
        if files and scanning.is_balanced([files]):
            yield f"for (.file in {scanning.on_one_line([files])}) {_sourced('.file')}"


def _reuse(label: str, named: Mapping[str, Sequence[str]]) -> str:
    """Another chunk's code. References within that one are not followed, and fail when reached."""
    lines = [
        'stop("A chunk reference within a chunk reference is not followed.")'
        if _REFERENCE.fullmatch(line)
        else line
        for line in named.get(label.strip(), ())
    ]
    return scanning.on_one_line(cells.plain(lines))
