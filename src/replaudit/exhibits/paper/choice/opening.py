"""The words with which a document opens, without the markup of its format."""

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PurePosixPath

from replaudit.exhibits.document import Unreadable
from replaudit.exhibits.paper.latex.inputs import Inputs
from replaudit.exhibits.paper.preview import LATEX, preview, uncommented
from replaudit.study.documents import front_matter

_MOST_INPUTS = 100
_MOST_CHARACTERS = 300_000
_INPUT = re.compile(r"\\(?:input|include|subfile) *\{([^{}#\\]+)\}")
_PICTURE = re.compile(r"\\includegraphics[^{}]{0,200}\{+([^{}]+)\}|!\[[^\]]{0,999}\]\(([^() ]+)")
_LATEX_TITLE = re.compile(
    r"\\title\s*(?:\[[^\]]{0,200}\])?\s*\{((?:.(?!\n\s*\n|\\author)){0,400})", re.S
)
_LATEX_HEADING = re.compile(
    r"\\(?:(?:sub)?section|chapter)\*?\{([^{}]*)|\\(?:begin\{)?(abstract|keywords)\b"
)
_LATEX_MARKUP = re.compile(
    r"\\(?:begin|end|label|[a-z]*ref|[hv]space\*?|[a-z]*style|set[a-z]+|(?:re)?newcommand)"
    r"(?:\{[^{}]*\})+|\\[A-Za-z]+|[{}]"
)
_LATEX_CITATION = re.compile(r"\\[a-z]*cite[A-Za-z]*")
_YAML_TITLE = re.compile(r"(?m)^title *:(.*(?:\n +.*)*)")
_YAML_ABSTRACT = re.compile(r"(?m)^abstract *:(.*(?:\n +.*)*)")
_CHUNK = re.compile(r"(?ms)^(?:```|<<).*?(?:^```|^@|\Z)")


@dataclass(frozen=True)
class Opening:
    """`text` begins with the title, and has each heading on a line of its own.

    `size` estimates the characters of the whole document. `brings_in` are the stems of the files
    that it includes, and `lacks` says that one which holds text or a table is missing.
    """

    text: str
    size: float
    saved: date | None
    brings_in: frozenset[str]
    lacks: bool


def opening(root: Path, path: PurePosixPath) -> Opening | None:
    """None for slides, a figure or a fragment."""
    seen = preview(root / path)
    if not seen.whole:
        return None
    source, suffix, lacks = seen.text[:_MOST_CHARACTERS], path.suffix.lower(), False
    names = _INPUT.findall(source)
    if suffix in LATEX:
        source, lacks = _with_inputs(source, Inputs(root / path, root))
        names += _INPUT.findall(source)
    names += ["".join(found) for found in _PICTURE.findall(source)]
    if suffix.endswith(("md", "markdown", "rnw")):
        source = _CHUNK.sub("", source)
    text = _of_latex(source) if suffix in LATEX else _of_markdown(source)
    stems = frozenset(PurePosixPath(name).stem for name in names)
    return Opening(text, len(text) / seen.share, seen.saved, stems, lacks)


def _with_inputs(source: str, inputs: Inputs) -> tuple[str, bool]:
    missing = []

    def brought_in(found: re.Match[str]) -> str:
        try:
            return uncommented(inputs.read(found[1], "")[1][:_MOST_CHARACTERS]) + "\n"
        except Unreadable:
            missing.append(found.start())
            return ""

    body = source.find("\\begin{document}")
    return _INPUT.sub(brought_in, source, _MOST_INPUTS), any(at > body for at in missing)


def _of_latex(source: str) -> str:
    preamble, _, body = source.partition("\\begin{document}")
    title = found[1] if (found := _LATEX_TITLE.search(source)) else ""
    abstract = "\\abstract" * ("\\abstract{" in preamble)
    text = f"{title}\n{body[:_MOST_CHARACTERS]}{abstract}"
    text = _LATEX_HEADING.sub(lambda found: f"\n{found[1] or found[2] or ''}\n", text)
    return _LATEX_MARKUP.sub(" ", _LATEX_CITATION.sub(" [@", text))


def _of_markdown(source: str) -> str:
    lines = source.splitlines()
    if not (end := front_matter.length(lines)):
        return source
    front = "\n".join(lines[:end])
    title = "".join(_YAML_TITLE.findall(front)[:1])
    abstract = "".join(f"Abstract\n{text}" for text in _YAML_ABSTRACT.findall(front))
    return "\n".join([title, abstract, *lines[end:]])
