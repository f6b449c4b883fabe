"""The twin of an R Markdown, Quarto or Sweave document."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from replaudit.study import scanning
from replaudit.study.documents import front_matter, python_cells, r_cells
from replaudit.study.documents.chunks import Chunk, chunks, options_in
from replaudit.study.documents.twin import Twin, comment

_INLINE = {
    "R": re.compile(r"(?<!`)`(?:r|\{r\}) +([^`]+)`|\\Sexpr\{([^}]+)\}"),
    "Python": re.compile(r"(?<!`)`\{python\} +([^`]+)`"),
}
_REFERENCE = re.compile(r"\s*<<(.+)>>\s*")
_DEFAULTS = re.compile(r"^[^#\n]*opts_chunk\$set\(", re.M)
_NEVER = ("FALSE", "F", "false", "False")
# Numbers pick some of a chunk's expressions, and a text is no condition.
_ALWAYS = re.compile(r"T|TRUE|true|True|[-\d:c(), ]*|[\"'].*")


def twin(lines: Sequence[str], noweb: bool) -> Twin:
    header = front_matter.length(lines)
    found = list(chunks(lines, noweb))
    running = list(_running(found, "TRUE" if front_matter.evaluates(lines[:header]) else "FALSE"))
    sizes: Counter[str | None] = Counter()
    for chunk, _ in running:
        sizes[chunk.language] += len(chunk.body)
    language = "Python" if sizes["Python"] > sizes["R"] else "R"
    code = [""] * header + [_prose(line, language) for line in lines[header:]]
    code.append("")
    for chunk in found:
        code[chunk.start : chunk.end + 1] = [""] * (chunk.end + 1 - chunk.start)
    named = {c.options.get("label", "").strip("\"'"): c.body for c in found if any(c.body)}
    for chunk, condition in running:
        if chunk.language == language == "Python":
            code[chunk.start + 1 : chunk.end] = python_cells.plain(chunk.body)
        elif chunk.language == language:
            opening, *body, closing = _r_chunk(chunk, condition, named)
            # A chunk that was left open ends on the line where the next one begins.
            code[chunk.start] = "; ".join(filter(None, [code[chunk.start], opening]))
            code[chunk.start + 1 : chunk.end + 1] = [*body, closing]
    foreign = sorted(name for name, size in sizes.items() if name and size and name != language)
    return Twin(language, tuple(code if code[-1] else code[:-1]), foreign=tuple(foreign))


def _running(found: Sequence[Chunk], default: str) -> Iterator[tuple[Chunk, str]]:
    """The chunks that may be evaluated, each with the condition under which it is."""
    for chunk in found:
        if (condition := chunk.options.get("eval", default)) not in _NEVER:
            yield chunk, "" if _ALWAYS.fullmatch(condition) else condition
            text = "\n".join(chunk.body)
            for call in _DEFAULTS.finditer(text):
                default = options_in(text[call.end() :]).get("eval", default)


def _prose(line: str, language: str) -> str:
    pieces = ["".join(filter(None, m.groups())) for m in _INLINE[language].finditer(line)]
    if language == "R":
        code = [scanning.on_one_line([piece]) for piece in pieces if scanning.is_balanced([piece])]
    else:
        code = [f"display({piece})" for piece in pieces if python_cells.parsed([f"f({piece})"])]
    return f"{'; '.join(filter(None, code))} {comment(line)}".strip()


def _r_chunk(chunk: Chunk, condition: str, named: Mapping[str, Sequence[str]]) -> list[str]:
    """The chunk's lines, with what its options ask for in place of its fences."""
    label = chunk.options.get("label", "").strip("\"'")
    reused = [] if any(chunk.body) else chunk.texts("ref.label") or ([label] if label else [])
    opening = [_reuse(name, named) for name in reused]
    opening += [
        f"source({r_cells.quoted(file)}, local = TRUE, print.eval = TRUE)"
        for file in (*chunk.texts("child"), *chunk.texts("file"))
    ]
    first, last = "; ".join(filter(None, opening)), ""
    if condition:
        first, last = f"if ({scanning.on_one_line([condition])}) {{ {first}", "}"
    body = [_reuse(m[1], named) if (m := _REFERENCE.fullmatch(t)) else t for t in chunk.body]
    return [first.strip(), *r_cells.plain(body), last]


def _reuse(label: str, named: Mapping[str, Sequence[str]]) -> str:
    """Another chunk's code. References within that one are not followed, and fail when reached."""
    lines = [
        'stop("A chunk reference within a chunk reference is not followed.")'
        if _REFERENCE.fullmatch(line)
        else line
        for line in named.get(label.strip(), ())
    ]
    return scanning.on_one_line(r_cells.plain(lines))
