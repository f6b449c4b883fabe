"""Tell the R recorder which packages the study's scripts attach, for one that forgets to."""

import re

from replaudit.study.source.survey import Survey

_ATTACHING = re.compile(r"""\s*(?:\w+\()?(?:library|require)\(["']?([A-Za-z][\w.]*)["']?[,)]""")


def index(survey: Survey) -> str:
    """A line for each package and each file that attaches it."""
    found = (
        (match[1], file)
        for file, lines in survey.sources.items()
        for line in lines
        if (match := _ATTACHING.match(line))
    )
    return "".join(f"{package} {file}\n" for package, file in dict.fromkeys(found))
