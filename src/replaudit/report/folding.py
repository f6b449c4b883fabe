"""Say once what an audit says of many places."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from replaudit.grouping import grouped
from replaudit.report import wording
from replaudit.result import Remark
from replaudit.words.grammar import counted, joined, shortened

# What differs between like sentences: quotations, and words that hold a path or a number.
_PARTICULARS = re.compile(r'"[^"]*"|\S*(?:\d|\w[./\\]\w)\S*')


def alike(remarks: Iterable[Remark]) -> list[list[Remark]]:
    """The sets of remarks that differ only in their particulars."""
    return list(grouped(remarks, _shape).values())


def folded(remarks: Iterable[Remark], every_place: bool = False) -> list[Remark]:
    """The first of each set of like remarks, with the places of the others."""
    found = []
    for first, *others in alike(remarks):
        places = [
            at for at in dict.fromkeys(map(wording.where, others)) if at != wording.where(first)
        ]
        named = joined(places) if every_place else shortened(places, "other places")
        which = named if places and all(places) else counted(len(others), "more case")
        message = f"{wording.sentence(first.message)} The same goes for {which}."
        found.append(replace(first, message=message) if others else first)
    return found


def _shape(remark: Remark) -> str:
    """What is said of a part of the paper holds for that part alone."""
    told = wording.told(remark)
    return told if remark.about == "paper" else _PARTICULARS.sub("#", told)
