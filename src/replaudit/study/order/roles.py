"""Tell the scripts of an analysis from the other code around them."""

import re
from pathlib import PurePosixPath

from replaudit.study.source.script import LAUNCHERS, Source, is_document

_PACKAGING = re.compile(
    r"(^|/)(__init__|setup|conftest|noxfile|travis\w*|docs?/(source/)?conf)\.py$"
)
_SHELVED = re.compile(
    r"_*(old|archived?|attic|deprecated|obsolete|backups?|unused|junk|trash|scratch|drafts?)", re.I
)
_TEST_NAME = re.compile(r"(^|/)(tests?/|test[^/]*$)|_test\.py$", re.I)
_TESTING = re.compile(r"\b(pytest|unittest|testthat|test_that)\b")
_SERVING = re.compile(
    r"\b(shinyApp|runApp|shinyServer|shinyUI|Flask|Dash) \(|^import streamlit", re.M
)


def is_spare(file: str, source: Source) -> bool:
    """Whether running it by itself would add nothing to the analysis."""
    if source.language in LAUNCHERS:
        return False
    return bool(
        not source.statements
        or _PACKAGING.search(file)
        or (_TEST_NAME.search(file) and _TESTING.search(source.bare))
        or (not is_document(file) and source.scan.only_defines)
    )


def is_set_aside(file: str, source: Source) -> bool:
    """Old versions, and servers that would wait until the time limit."""
    folders = PurePosixPath(file).parts[:-1]
    return any(map(_SHELVED.fullmatch, folders)) or bool(_SERVING.search(source.bare))


def has_main(source: Source) -> bool:
    return "if __name__" in source.bare


def substance(source: Source) -> set[str]:
    """The statements, without what exporting a notebook as a script adds or takes away."""
    return {
        re.sub(r"^(display|print)\(|[()]", "", "".join(statement)).replace("'", '"')
        for statement in source.statements
        if not {"get_ipython", "opts_chunk"}.intersection(statement) and statement != ["pass"]
    }
