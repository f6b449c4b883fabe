"""Tell the scripts of an analysis from the other code around them."""

import re
from pathlib import PurePosixPath

from replaudit.study.order.pipelines import is_pipeline
from replaudit.study.readmes import is_readme
from replaudit.study.source.script import LAUNCHERS, Source, is_document
from replaudit.words.lists import holds, is_one, pattern, spelt

_PACKAGING = re.compile(
    r"(^|/)(__init__|setup|conftest|noxfile|travis\w*|docs?/(source/)?conf)\.py$|(^|/)_extensions/"
    r"|(^|/)(jupyter|ipython)\w*_config\.py$"
)
# After other words, as in "replication archive", this is the package itself.
_ARCHIVE = re.compile(r"^(?:[xz]+ |\d+ )?archives?\b")
_TEST_NAME = re.compile(r"(^|/)(tests?/|test[^/]*$)|_test\.py$", re.I)
# roxygen hangs the documentation of data and imports on these.
_PLACEHOLDERS = {"NULL", '""'}
_TESTING = re.compile(r"\b(pytest|unittest|testthat|test_that)\b")
_WORKS = re.compile(r"~|(?:read|load|source|fit|render)[\w .]*\(|\b(?:data|import|open)\b", re.I)
_MOST_BOILERPLATE = 5
_SERVING = re.compile(
    r"\b(shinyApp|runApp|shinyServer|shinyUI|Flask|Dash) \(|^import streamlit", re.M
)
_EXPERIMENT = re.compile(
    r"\b(visual \. Window|display \. set_mode|control \. initialize) \(|^from otree \. api import",
    re.M,
)


def is_spare(file: str, source: Source) -> bool:
    """Whether running it by itself would add nothing to the analysis."""
    if source.language in LAUNCHERS or is_pipeline(file):
        return False
    return bool(
        set(source.bare.splitlines()) <= _PLACEHOLDERS
        or _PACKAGING.search(file)
        or (_TEST_NAME.search(file) and _TESTING.search(source.bare))
        or (not is_document(file) and source.scan.only_defines)
        or (is_document(file) and _is_boilerplate(file) and not _does_work(source))
    )


def _is_boilerplate(file: str) -> bool:
    path = PurePosixPath(file)
    return is_readme(file) or any(is_one(n, "template") for n in (path.stem, path.parent.name))


def _does_work(source: Source) -> bool:
    """Some authors keep the analysis in their README."""
    return bool(_WORKS.search(source.bare)) or len(source.statements) > _MOST_BOILERPLATE


def is_set_aside(file: str, source: Source) -> bool:
    """Old versions, and programs that would wait for a person until the time limit."""
    return bool(shelf_of(file)) or waits_for_people(source)


def waits_for_people(source: Source) -> bool:
    """A server, or the program that showed an experiment to its participants."""
    return bool(_SERVING.search(source.bare) or _EXPERIMENT.search(source.bare))


def is_side(file: str) -> bool:
    """Whether its name says that it is for a talk or a poster, or only a try."""
    path = PurePosixPath(file)
    return holds(path.stem, "side_script") or any(is_one(f, "side_folder") for f in path.parts[:-1])


def is_setup(file: str) -> bool:
    return is_one(PurePosixPath(file).stem, "setup_script")


def shelf_of(file: str) -> str | None:
    """The folder above a file whose name says that it holds what is no longer in use."""
    for folder in reversed(PurePosixPath(file).parents[:-1]):
        words = spelt(folder.name)
        rest = pattern("shelved").sub("", _ARCHIVE.sub("", words))
        if rest != words and not pattern("holdings").sub("", rest).strip():
            return folder.as_posix()
    return None


def has_main(source: Source) -> bool:
    return "if __name__" in source.bare


def substance(source: Source) -> set[str]:
    """The statements, without what exporting a notebook as a script adds or takes away."""
    return {
        re.sub(r"^(display|print)\(|[()]", "", "".join(statement)).replace("'", '"')
        for statement in source.statements
        if not {"get_ipython", "opts_chunk"}.intersection(statement) and statement != ["pass"]
    }
