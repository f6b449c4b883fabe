"""What every language must give through the interface."""

from pathlib import Path

import pytest

from replaudit.languages.registry import LANGUAGES
from replaudit.sandbox.environments.installers import INSTALLERS
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.standins import SHIMS


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
def test_a_language_has_all_its_parts(language):
    scripts = [each for each in (*language.replay, *language.unpack) if isinstance(each, Path)]
    shims = [SHIMS / name for name in language.stand_ins.values()]
    assert all(path.is_file() for path in (language.recorder, *scripts, *shims))
    assert language in INSTALLERS
    assert Options(**{language.option: Path("own")}).interpreter(language) == Path("own")


@pytest.mark.parametrize(
    ("language", "code", "statements"),
    [
        ("R", "if (a) { # why\n  f('x # y',\n 2)\n}", ["if ( a ) { f ( 'x # y' , 2 )", "}"]),
        ("Python", "if a:  # why\n  f(r'x # y',\n 2)", ["if a :", "f ( 'x # y' , 2 )"]),
        ("Python", "print 'a'; b = f'{c}.csv'", ["print 'a'", "b = '{c}.csv'"]),
    ],
)
def test_a_scan_gives_the_tokens_of_each_statement(language, code, statements):
    scan = LANGUAGES[language].scan(code.split("\n"))
    assert list(map(" ".join, scan.statements)) == statements


@pytest.mark.parametrize(
    ("language", "code", "expected"),
    [
        ("R", "library(a)\nf <- function(x) {\n g(x)\n}", True),
        ("R", "source('a.R')\nf <- function(x) x", False),
        ("R", "source_all <- function() 1", True),
        ("R", "f <- function(x) x\nf(1)", False),
        ("Python", "import a\nN: int = 2\n@a.b\nclass C: ...\nasync def f(): g()", True),
        ("Python", "def f(): ...\nx = f()", False),
        ("Python", "def f(:\n  pass", False),
        ("Python", "N = 2", False),
    ],
)
def test_a_scan_tells_a_file_that_only_defines(language, code, expected):
    assert LANGUAGES[language].scan(code.split("\n")).only_defines == expected
