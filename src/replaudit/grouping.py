"""Gather things into groups, which keep the order in which they came."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def reached(starts: Iterable[K], following: Callable[[K], Iterable[K]]) -> list[K]:
    """The starts and all that follows from them, the nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for each in found:
        fresh = [other for other in dict.fromkeys(following(each)) if other not in seen]
        found += fresh
        seen.update(fresh)
    return found
