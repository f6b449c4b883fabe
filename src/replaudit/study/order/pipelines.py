"""Pipelines of targets and drake: which scripts build one, and which load its results."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from replaudit.languages.r.language import R
from replaudit.languages.tokens import strings
from replaudit.study.order.file_names import named_by
from replaudit.study.source.script import Source


class _Tool(NamedTuple):
    """`starts` builds what `script` describes.

    `store` stands for the results. It is the name of a file that each build writes among them.
    """

    script: str
    store: str
    starts: re.Pattern[str]
    builds: re.Pattern[str]
    loads: re.Pattern[str]


def _calls(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\. )\b(?:{names}) \(")


_TOOLS = (
    _Tool(
        "_targets.r",
        "process",
        _calls(r"tar_make\w*"),
        _calls(r"tar_make\w*"),
        _calls(r"tar_(?:read|load)\w*"),
    ),
    _Tool("_drake.r", "seed", _calls("r_make"), _calls("(?:r_)?make"), _calls("readd|loadd")),
)


def is_pipeline(file: str) -> bool:
    """Whether it only describes a pipeline, which the recorder builds when it is started."""
    return any(_is_script(file, tool) for tool in _TOOLS)


def _is_script(file: str, tool: _Tool) -> bool:
    return posixpath.basename(file).lower() == tool.script


def started(file: str, sources: Mapping[str, Source]) -> Iterator[str]:
    """The scripts that a call reads although it does not name them."""
    source, folder = sources[file], posixpath.dirname(file)
    if source.language != R.name:
        return
    for tool in _TOOLS:
        if tool.starts.search(source.bare):
            yield from named_by(tool.script, folder, sources)
    for statement in source.statements:
        # A pipeline's functions, and often its plan, may be those of the study's own package.
        is_loaded = "load_all" in statement and is_pipeline(file)
        if is_loaded or "tar_source" in statement:
            for place in ["R"] if is_loaded else strings(statement) or ["R"]:
                below = posixpath.normpath(posixpath.join(folder, place)) + "/"
                yield from (f for f in sources if f.startswith(below) and f.lower().endswith(".r"))


def built(file: str, source: Source) -> Iterator[str]:
    for tool in _TOOLS if source.language == R.name else ():
        if _is_script(file, tool) or tool.builds.search(source.bare):
            yield tool.store


def loaded(source: Source) -> Iterator[str]:
    for tool in _TOOLS if source.language == R.name else ():
        if tool.loads.search(source.bare):
            yield tool.store
