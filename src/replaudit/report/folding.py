"""Say once what an audit says of many places."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from replaudit.grouping import grouped
from replaudit.report import wording
from replaudit.result import Remark
from replaudit.words.grammar import counted, shortened

# What differs between like sentences: quotations, and words that hold a path or a number.
_PARTICULARS = re.compile(r'"[^"]*"|\S*(?:\d|\w[./\\]\w)\S*')


def folded(remarks: Iterable[Remark]) -> list[Remark]:
    """The first of each set of like remarks, with the places of the others."""
    found = []
    for first, *others in grouped(remarks, lambda r: _PARTICULARS.sub("#", r.message)).values():
        places = [at for at in map(wording.where, others) if at != wording.where(first)]
        at = f", at {shortened(places, 'other places')}" if places and all(places) else ""
        rest = f" The like holds in {counted(len(others), 'more case')}{at}." if others else ""
        message = wording.sentence(first.message) + rest if others else first.message
        found.append(replace(first, message=message))
    return found
