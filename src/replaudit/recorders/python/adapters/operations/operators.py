"""Python's operators, on any kind of data."""

from __future__ import annotations

from ...lineage import elements, recipes, tags
from ...lineage.algebra import BLANK, Lineage, Tag, vector
from ...lineage.calls import Call, Follow, follows, prepares
from ...lineage.splicing import concatenate
from ...modelling import tentative_scores
from ...recording.data_kinds import is_data, kind, length
from . import arithmetic, fallback

_ARITHMETIC = "add sub mul truediv floordiv mod pow and or xor lshift rshift"


def _list_operation(call: Call, step: str) -> Tag | None:
    lists = [value for value in call.args if kind(value) == "list"]
    if not any(id(value) in tags.known for value in lists) and not call.cells:
        # Lists of rows need no tag, as each row has its own.
        return vector(len(call.result), Lineage(form=BLANK)) if step == "mul" else None
    parts = [call.tag_or_empty(value) for value in lists]
    if step == "add" and len(lists) == 2:
        if all(part.across or not part.has_rows for part in parts):
            return elements.side_by_side(lists, parts)
        return concatenate([elements.upright(*pair) for pair in zip(lists, parts)])
    if length(lists[0]) == 1:
        return vector(len(call.result), Lineage(draws=call.draws(), form=BLANK))
    return fallback.unknown(call)


def _is_matrix(value: object) -> bool:
    return kind(value) == "sparse" or type(value).__name__ == "matrix"


def _follow(call: Call, step: str) -> Tag | None:
    if kind(call.result) == "list":
        return _list_operation(call, step)
    if kind(call.result) in ("other", "dict"):
        if isinstance(call.result, set):
            tentative_scores.crossing(call)
        return fallback.unknown(call)
    if step == "mul" and any(map(_is_matrix, call.args)) and all(map(is_data, call.args)):
        return arithmetic.product(call)
    return arithmetic.elementwise(call, "invert" if step == "not" else step)


@prepares("operator", f"{_ARITHMETIC} eq ne lt le gt ge neg pos invert not")
def prepare_operation(call: Call) -> Follow | None:
    if "expression" in map(kind, call.args):
        return recipes.note
    return operate if call.is_traced() else None


def operate(call: Call) -> Tag | None:
    return _follow(call, call.name)


follows("operator", "matmul imatmul")(arithmetic.product)


@prepares("operator", " ".join(f"i{name}" for name in _ARITHMETIC.split()), if_traced=True)
def operate_in_place(call: Call) -> Follow | None:
    target = call.args[0]
    if kind(target) == "list":
        return grow(call, target, call.args[1]) if call.name == "iadd" else None
    call.inputs()

    def follow(call: Call) -> Tag | None:
        tags.edited(target)
        return _follow(call, call.name[1:])

    return follow


def grow(call: Call, items: list[object], more: object) -> Follow:
    """Follow a list that is extended in place."""
    tags.check(items)
    before = len(items)
    stream, yielded = elements.streams.get(more), elements.generators.get(more)
    tag = tags.get(more) if is_data(more) else None

    def follow(call: Call) -> None:
        added = items[before:]
        piece = tag and elements.upright(more, tag)
        if stream:
            piece = elements.drain(stream, added)
        elif yielded:
            piece = yielded.tag()
        elif piece and added and is_data(added[0]):
            elements.drain(elements.stream_of(more) or elements.Stream(lambda *_: None), added)
            piece = None
        tags.part_records(added)  # They are wanted in `items`, and `added` is only a copy.
        if added:
            tags.append(items, before, piece and piece._replace(size=len(added)))

    return follow
