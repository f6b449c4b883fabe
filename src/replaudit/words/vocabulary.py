"""Whether some words say that rows or a score are held out, or that they are not."""

from enum import Flag, auto
from functools import lru_cache

from replaudit.words.lists import holds, pattern, spelt


class Says(Flag):
    NOTHING = 0
    HELD_OUT = auto()
    TRAINING = auto()


def prose_says(text: str) -> Says:
    return _says(pattern("fitting_in_prose").sub("", spelt(text)), "held_out_in_prose")


def claim_says(text: str) -> Says:
    """A paper speaks in whole sentences, where "after training" is no label of a training score."""
    says = _says(pattern("fitting_in_papers").sub("fitting", spelt(text)), "held_out_in_prose")
    return says | Says.HELD_OUT if holds(text, "held_out_in_papers") else says


def name_says(name: str) -> Says:
    return _says(spelt(name), "held_out_in_names")


@lru_cache(4096)
def _says(words: str, held_out: str) -> Says:
    words = pattern("not_a_part").sub("statistic", words)
    says = Says.TRAINING if pattern("training").search(words) else Says.NOTHING
    return says | Says.HELD_OUT if pattern(held_out).search(words) else says
