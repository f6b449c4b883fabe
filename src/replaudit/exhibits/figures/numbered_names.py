"""The files and the comments that are named for a figure, as `fig2.pdf` and `# Figure A1` are."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from replaudit.exhibits.document import Figure
from replaudit.exhibits.figures.picture_files import stem
from replaudit.exhibits.paper.captions import caption
from replaudit.languages.statement import Statement
from replaudit.study.source.survey import Survey
from replaudit.words import lists

Number = tuple[str, str]
"""A figure's series and its count in that, as ("a", "1"). The paper's own series is ""."""

Section = tuple[Number, str, list[Statement]]

_SUPPLEMENT = "s"
_FARTHEST_STATEMENT = 40


@cache
def _pattern() -> re.Pattern[str]:
    word = lists.pattern("figure").pattern.removesuffix(r"\b")
    return re.compile(rf"(?:{word}|^f(?= )) ?(?:([a-z]{{1,2}}) )?0*(\d{{1,2}}(?: \d\b)?)\b")


def _number(text: str, context: str) -> Number | None:
    """Of a text that names just one figure. Words of its `context` may put that in an appendix."""
    words = lists.spelt(text)
    series, count = found[0] if len(found := _pattern().findall(words)) == 1 else ("", "")
    if not count:
        return None
    return series or _SUPPLEMENT * lists.holds(context, "supplement"), count


def of_figure(figure: Figure, paper: str) -> Number | None:
    whole = figure.numbered and figure.label[-1].isdigit()
    return _number(figure.label, f"{figure.label} {posixpath.basename(paper)}") if whole else None


def of_file(file: str) -> Number | None:
    return _number(stem(file), file)


def under_comments(survey: Survey) -> Iterator[Section]:
    """The statements from a comment that names a figure up to the next that names an exhibit."""
    for script, statements in survey.parsed.items():
        number, section = None, list[Statement]()
        for statement in statements:
            heading = statement.heading if not statement.distance else ""
            comment = f"{heading} {statement.comment}".strip()
            words = re.sub(r"^\W+", "", comment).title()
            names_another = _pattern().search(lists.spelt(comment)) or caption(words)
            if names_another or len(section) > _FARTHEST_STATEMENT:
                if number and section:
                    yield number, script, section
                number, section = _number(comment, f"{comment} {script}"), []
            section.append(statement)
        if number and section:
            yield number, script, section
