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
    for first, *others in grouped(remarks, _shape).values():
        places = [at for at in map(wording.where, others) if at != wording.where(first)]
        more = counted(len(others), "more case")
        which = shortened(places, "other places") if places and all(places) else more
        message = f"{wording.sentence(first.message)} The same goes for {which}."
        found.append(replace(first, message=message) if others else first)
    return found


def _shape(remark: Remark) -> str:
    """What is said of a part of the paper holds for that part alone."""
    return remark.message if remark.about == "paper" else _PARTICULARS.sub("#", remark.message)
