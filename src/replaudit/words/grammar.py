"""Counts and lists, as replaudit's own sentences spell them."""

from collections.abc import Iterable, Sequence

_MOST_LISTED = 4


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def shortened(words: Iterable[str], rest: str) -> str:
    """The distinct words. Of many, the last ones are only counted, as in "3 others"."""
    distinct = list(dict.fromkeys(words))
    if len(distinct) > _MOST_LISTED:
        distinct[_MOST_LISTED - 1 :] = [f"{len(distinct) - _MOST_LISTED + 1} {rest}"]
    return joined(distinct)


def size(count: int) -> str:
    """Of bytes."""
    return f"{count / 2**30:.3g} GiB" if count >= 1000 * 2**20 else f"{count / 2**20:.3g} MiB"
