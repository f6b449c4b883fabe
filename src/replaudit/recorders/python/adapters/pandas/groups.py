"""pandas: groups and windows."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import Any, NamedTuple

from ...lineage import draws, elements, origins, tags
from ...lineage.algebra import EMPTY, Lineage, Tag, lost_rows, vector
from ...lineage.calls import Call, Follow, follows, prepares
from ...lineage.pandas_labels import as_positions, by_name, columns_like, positions_of, same_index
from ...lineage.splicing import concatenate
from ...lineage.steps import later_rows, learning
from ...lineage.wide_columns import WIDE
from ...modelling import scores, tentative_scores
from ...recording import budget, places
from ...recording.data_kinds import PANDAS, is_data, kind, length, np, pd, same_values, width
from ..operations import arithmetic, fallback
from .functions import summarises, tagging_argument
from .rows import lagged
from .tables import fill_in_rows


class _Grouped(NamedTuple):
    """The table behind a groupby or a window, as it was when it was grouped."""

    table: Any
    tag: Tag
    numbers: Any = None
    """Each row's group, kept only where labels repeat."""
    keys: tuple[Lineage, ...] = ()
    within: Any = None
    """The groups that a centred window stays in."""
    times: Any = None
    """What a resampler bins the rows by."""
    index: Any = None
    """Set while `table` is the study's own, which it may change. A wide one is slow to copy."""


_grouped: tags.SideTable[_Grouped] = tags.SideTable()


def _as_now(grouped: _Grouped) -> _Grouped:
    if grouped.index is None:
        return grouped
    table, tag = grouped.table, tags.get(grouped.table)
    if not (tag and same_index(grouped.index, table.index)):
        tag = lost_rows(len(table), "groupby()", grouped.tag)
    return grouped._replace(tag=tag, index=None)


def _copied(grouped: _Grouped) -> _Grouped:
    if grouped.index is None:
        return grouped
    return _as_now(grouped)._replace(table=grouped.table.copy(deep=False))


def _behind(groups: Any) -> _Grouped | None:
    grouped = _grouped.get(groups)
    if grouped and grouped.index is not None:
        _grouped.put(groups, grouped := _copied(grouped))
    return grouped


def _remember(call: Call, grouped: _Grouped) -> Tag:
    groups = call.result
    if kind(groups) == "groupby":
        if grouped.numbers is None and not grouped.table.index.is_unique:
            grouped = grouped._replace(numbers=_bins(groups, grouped.times))
        fixed = lru_cache(partial(_copied, grouped)) if grouped.index is not None else None
        stream = elements.Stream(
            lambda number, pair: (None, _group(fixed() if fixed else grouped, pair[1], number))
        )
        elements.streams.put(groups, stream)
        elements.made_from.put(groups, ("groups", grouped[:2]))
    _grouped.put(groups, grouped)
    return vector(1, call.lost(reordered=True).whole)


def _group(grouped: _Grouped, part: Any, number: int) -> Tag:
    at = None if grouped.numbers is None else np.flatnonzero(grouped.numbers == number)
    return _part(grouped, part, at)


def _part(grouped: _Grouped, part: Any, expected: Any = None) -> Tag:
    """The tag of some of the table's rows, which kept their labels."""
    table = grouped.table
    tag = columns_like(table, grouped.tag, part)
    at = positions_of(table.index, part.index) if expected is None else expected
    if at is not None and (at >= 0).all() and same_index(table.index[at], part.index):
        return tag.take(at)
    whole = table[part.columns] if kind(part) == "frame" else table
    lost = lost_rows(len(part), "groupby()", tag)
    return fallback.infer(whole, tag, part) or lost


@follows("frame series", "groupby resample rolling expanding ewm")
def group(call: Call) -> Tag | None:
    tag, by_rows = call.tag(call.subject), call.kwargs.get("axis", 0) in (0, "index")
    if tag is None or not tag.has_rows or tag.across or not by_rows:
        return call.lost(reordered=True)
    _note_tabulation(call, tag)
    table = call.subject
    grouped = _Grouped(table, tag, keys=_keys(call, tag), times=_times(call), index=table.index)
    return _remember(call, grouped if width(table) > WIDE else _copied(grouped))


def _times(call: Call) -> Any:
    table, by = call.subject, call.argument(1, "by")
    if call.name == "resample":
        on, level = call.kwargs.get("on"), call.kwargs.get("level")
    elif isinstance(by, pd.Grouper) and by.freq is not None:
        on, level = by.key, by.level
    else:
        return None
    return pd.Index(table[on]) if on is not None else table.index.get_level_values(level or 0)


def _keys(call: Call, tag: Tag) -> tuple[Lineage, ...]:
    by, known = call.argument(1, "by"), by_name(call.subject, tag)
    keys = by if type(by) is list and len(by) < tag.size else [by]
    named = [known[key] for key in keys if kind(key) == "scalar" and key in known]
    given = (call.rows(key) for key in keys if is_data(key) and length(key) == tag.size)
    return (*named, *given)


def _note_tabulation(call: Call, tag: Tag) -> None:
    """Counting rows by prediction and label makes a confusion matrix."""
    table, keys = call.subject, call.argument(1, "by")
    if kind(table) != "frame" or kind(keys) != "list" or len(keys) != 2:
        return
    known = by_name(table, tag)
    if all(kind(key) == "scalar" and key in known for key in keys):
        left, right = (known[key] for key in keys)
        pair = tuple(table[key] for key in keys)
        scores.between("crosstab", None, len(table), left, right, pair)


@follows("groupby window", "getitem getattr rolling expanding ewm")
def narrow(call: Call) -> Tag | None:
    grouped = _grouped.get(call.subject)
    if grouped is None or kind(call.result) not in ("groupby", "window"):
        return None if kind(call.result) == "scalar" else fallback.unknown(call)
    if call.name in ("getitem", "getattr") and kind(grouped.table) == "frame":
        table, tag = (grouped := _as_now(grouped))[:2]
        key = call.args[1]
        # Before pandas 2, several columns could be named without a list.
        part = table[list(key) if isinstance(key, tuple) and key not in table else key]
        grouped = grouped._replace(table=part, tag=columns_like(table, tag, part))
    if call.kwargs.get("center") and hasattr(type(call.subject), "ngroup"):
        grouped = grouped._replace(within=_numbers(call.subject))
    return _remember(call, grouped)


def _numbers(groups: Any) -> Any:
    """Each row's group, in the order of an aggregate's rows, or -1."""
    return as_positions(groups.ngroup())


def _columns(call: Call, grouped: _Grouped) -> Tag:
    table, tag = grouped[:2]
    result = call.result
    if kind(table) != "frame" or kind(result) != "frame":
        return tag.blended()
    known = by_name(table, tag)

    def source(name: Any) -> Any:
        named = call.kwargs.get(name) if isinstance(name, str) else None
        name = getattr(named, "column", named[0] if isinstance(named, tuple) else name)
        return name[0] if isinstance(name, tuple) and name not in known else name

    return tag.holding(known.get(source(name), tag.whole) for name in result.columns)


@follows("groupby", "*")
def aggregate(call: Call) -> Tag | None:
    groups, result = call.subject, call.result
    grouped = _behind(groups)
    if grouped is None or kind(result) not in PANDAS:
        return fallback.unknown(call)
    tag = _columns(call, grouped)
    if call.name in ("mean", "sum"):
        scores.reduction(tag, call.name, None, by_group=True)
    if grouped.tag.whole.predicted or any(key.predicted for key in grouped.keys):
        values = () if call.name in ("size", "count") else tag.columns
        tentative_scores.grouped(grouped.tag.size, grouped.keys, values)
    numbers = _bins(groups, grouped.times)
    is_complete = numbers is not None and len(numbers) == len(grouped.table) > 0
    if not is_complete or numbers.max() + 1 != len(result):
        return call.lost(reordered=True)
    made = origins.group(tag, numbers, len(result))
    if call.name in ("size", "count", "nunique", "first", "last"):
        return made
    steps = _group_steps(call, grouped, tag, numbers)
    return made.holding(new._replace(pending=own) for new, own in zip(made.columns, steps))


def _group_steps(call: Call, grouped: _Grouped, tag: Tag, numbers: Any) -> list[tuple[Any, ...]]:
    """What was learned from each column."""
    step = f"groupby().{call.name}"
    options = {"groups": numbers, "across": True, "place": places.place()}
    return [
        learning.of(step, (column, *grouped.keys), **options) if column.strands else ()
        for column in tag.columns
    ]


def _bins(groups: Any, times: Any) -> Any:
    """Each row's group. Rows fall into bins of time in the order of their times."""
    if times is None:
        return _numbers(groups) if hasattr(type(groups), "ngroup") else None
    sizes = groups.size()
    known = np.flatnonzero(times.notna())
    if kind(sizes) != "series" or sizes.sum() != len(known):
        return None
    numbers = np.full(len(times), -1)
    numbers[known[times[known].argsort()]] = np.repeat(np.arange(len(sizes)), sizes.to_numpy(int))
    return numbers


_WITHIN = "transform cumsum cumprod cummax cummin cumcount ngroup rank ffill bfill fillna"


@follows("groupby", _WITHIN)
@follows("window", "*")
def within(call: Call) -> Tag | None:
    """A value computed over a row's group or window belongs to that row."""
    grouped, result = _behind(call.subject), call.result
    if grouped is None or kind(result) not in PANDAS:
        return fallback.unknown(call)
    function = call.argument(1, "func") if call.name == "transform" else None
    if type(function) is str and function == "shift":
        call.name, call.args = "shift", [call.subject, *call.args[2:]]
        return lag(call)
    grouped = grouped._replace(tag=_from_later_rows(call, grouped, function))
    table, tag = grouped.table, _columns(call, grouped)
    if not same_index(table.index, result.index):
        return arithmetic.altered(_relabelled(call, grouped))
    if call.name in ("cumcount", "ngroup") or function in ("count", "size", len):
        return arithmetic.altered(tag.marked(columns=()))  # No value goes into a count of rows.
    if callable(call.argument(1, "func")) and fallback.is_permutation(table, result):
        return call.lost(reordered=True)
    if function is not None and summarises(function) and hasattr(type(call.subject), "ngroup"):
        numbers = _numbers(call.subject)
        # A group's statistic is no value of the row's own.
        made = tag if places.is_study(function) else tag.marked(columns=())
        steps = _group_steps(call, grouped, tag, numbers)
        tag = tag.holding(map(learning.applied, made.columns, steps))
    return arithmetic.altered(tag)


def window_cell(cell: int, call: Call) -> Tag | None:
    """A function that returns one cell of each window moves rows, as `shift` does."""
    window, grouped = call.subject, _behind(call.subject)
    is_plain = type(window).__name__ in ("Rolling", "Expanding") and window.on is None
    if cell == -1 and not getattr(window, "center", False) and not getattr(window, "closed", None):
        return within(call)
    if not (grouped and is_plain and same_index(grouped.table.index, call.result.index)):
        return call.lost(reordered=True)
    shadow = pd.Series(np.arange(len(grouped.table)), grouped.table.index)
    if type(window).__name__ == "Rolling":
        windows = shadow.rolling(window.window, 1, window.center, closed=window.closed)
    else:
        windows = shadow.expanding()
    first, last = windows.min(), windows.max()
    at = first + cell if cell >= 0 else last + cell + 1
    # A window that is too short gives no value, so it names no row.
    is_given = pd.DataFrame(call.result).notna().any(axis=1).to_numpy()
    at = at.where((first <= at) & (at <= last) & is_given)
    return _columns(call, grouped).take(as_positions(at))._replace(selected=False)


def _from_later_rows(call: Call, grouped: _Grouped, function: Any) -> Tag:
    groups, (table, tag) = call.subject, grouped[:2]
    if kind(groups) == "window":
        if not getattr(groups, "center", False) or groups.window == 1:
            return tag
        reach = (groups.window - 1) // 2 if isinstance(groups.window, int) else 1
        return later_rows.smoothed("rolling(center=True)", tag, reach, grouped.within)
    if not hasattr(type(groups), "ngroup"):
        return tag
    if later_rows.fills_from_later(call.name, call.kwargs):
        return later_rows.filled(call.name, table, tag, _numbers(groups))
    return later_rows.by_function(function, table, tag, lambda: _numbers(groups))


def _relabelled(call: Call, grouped: _Grouped) -> Tag:
    """Rows that kept their labels, perhaps under the keys of their groups."""
    index, own = call.result.index, grouped.table.index
    extra = list(range(index.nlevels - own.nlevels))
    at = positions_of(own, index.droplevel(extra) if extra else index)
    if at is None or (at < 0).any():
        return call.lost(reordered=True)
    return _columns(call, grouped).take(at)


@follows("groupby", "shift diff pct_change")
def lag(call: Call) -> Tag | None:
    grouped, periods = _behind(call.subject), call.argument(1, "periods", default=1)
    if grouped is None or call.kwargs.get("freq") or is_data(periods):
        return fallback.unknown(call)
    earlier = earlier_rows(call.subject, grouped.tag.size, periods)
    return lagged(call, _columns(call, grouped), pd.Series(earlier))


def earlier_rows(shifted: Any, size: int, periods: int) -> Any:
    """The position that a shift of a table or of its groups brings to each row, or -1."""
    numbers = _numbers(shifted) if kind(shifted) == "groupby" else np.zeros(size, int)
    earlier = pd.Series(np.arange(len(numbers))).groupby(numbers).shift(periods)
    return as_positions(earlier.where(numbers >= 0))


def _expected(call: Call, grouped: _Grouped, replay: dict[str, Any]) -> Any:
    """The positions that a method picks, where labels do not tell."""
    numbers = grouped.numbers
    if numbers is None or call.name in ("nlargest", "nsmallest"):
        return None
    if call.name == "sample" and grouped.table.index.is_unique:
        return None
    if call.name == "get_group":
        return call.subject.indices.get(call.argument(1, "name"))
    if call.name == "filter":
        kept = [bool(pd.notna(verdict) and verdict) for verdict in replay["verdicts"]]
        return np.flatnonzero(np.isin(numbers, np.flatnonzero(kept)))
    if call.kwargs.get("weights") is not None or call.kwargs.get("dropna"):
        return None
    shadow = pd.Series(np.arange(len(numbers))).groupby(np.where(numbers < 0, np.nan, numbers))
    return getattr(shadow, call.name)(*call.args[1:], **{**call.kwargs, **replay}).to_numpy()


@prepares("groupby", "head tail filter get_group sample nth nlargest nsmallest")
def prepare_choice(call: Call) -> Follow | None:
    """Keep what it takes to repeat the choice: a copy of the generator, or a filter's verdicts."""
    grouped = _behind(call.subject)
    if grouped is None:
        return fallback.unknown if call.is_traced() else None
    replay: dict[str, Any] = {}
    if call.name == "sample" and grouped.numbers is not None:
        replay["random_state"] = draws.copy_of(call.kwargs.get("random_state"))
    if call.name == "filter":
        verdicts = replay["verdicts"] = []
        if grouped.numbers is not None and len(call.args) > 1:
            call.args[1] = tagging_argument(
                call.args[1], lambda part: _group(grouped, part, len(verdicts)), verdicts.append
            )
    return partial(_choose_rows, grouped, replay)


@prepares("pandas", "__call__")
def call_selector(call: Call) -> Follow | None:
    """From pandas 2, `groups.nth` is an object, and not a method."""
    groups = getattr(call.subject, "groupby_object", None)
    if groups is not None:
        call.args[0], call.name = groups, "nth"
    return prepare_choice(call)


def _choose_rows(grouped: _Grouped, replay: dict[str, Any], call: Call) -> Tag | None:
    result = call.result
    if call.name == "nth" and pd.__version__.startswith("1."):
        return fallback.unknown(call)
    if result.index.nlevels > grouped.table.index.nlevels:
        tag = _relabelled(call, grouped)
    else:
        tag = _part(grouped, result, _expected(call, grouped, replay))
    if call.name != "sample":
        return tag
    resample = {"population": len(grouped.table), "replace": bool(call.kwargs.get("replace"))}
    state = call.kwargs.get("random_state")
    return tag.drawn(draws.draw("sample", state, np.asarray(result.index), **resample))


@prepares("groupby", "apply")
def apply(call: Call) -> Follow | None:
    grouped = _behind(call.subject)
    if grouped is None or len(call.args) < 2:
        return fallback.unknown if call.is_traced() else None
    loop, frame = places.Loop(), places.study_frame()
    running = places.job.call
    if running:
        running.loop, running.grouped = loop, grouped[:2]
    returned: list[Any] = []

    def tag_of(part: Any) -> Tag | None:
        loop.advance(frame)
        return None if budget.switch.endings else _group(grouped, part, loop.passes - 1)

    call.args[1] = tagging_argument(call.args[1], tag_of, returned.append)

    def follow(call: Call) -> Tag | None:
        loop.frame = 0
        if running and running.origin and kind(call.result) in PANDAS:
            return fill_in_rows(call, running.origin.tag([call.result]))
        pieces = [(piece, tags.get(piece)) for piece in returned]
        if pieces and all(tag and tag.has_rows and kind(p) in PANDAS for p, tag in pieces):
            return _reassembled(call, pieces)
        is_summary = length(call.result) == call.subject.ngroups < len(grouped.table)
        return aggregate(call) if is_summary else call.lost(reordered=True)

    return follow


def _reassembled(call: Call, pieces: list[tuple[Any, Any]]) -> Tag | None:
    """pandas puts the pieces end to end, or else back in the table's order."""
    result = call.result
    if any(tag.across for _, tag in pieces) or sum(len(p) for p, _ in pieces) != len(result):
        return aggregate(call)
    tag = concatenate([columns_like(p, tag, result, EMPTY) for p, tag in pieces])
    joined = pieces[0][0].index.append([piece.index for piece, _ in pieces[1:]])
    extra = list(range(result.index.nlevels - joined.nlevels))
    if extra or (joined.is_unique and same_index(joined, result.index)):
        return fill_in_rows(call, tag)
    at = positions_of(joined, result.index)
    if at is None and len(joined) and joined.equals(result.index):
        is_same = same_values(pd.concat([piece for piece, _ in pieces]), result)
        return fill_in_rows(call, tag) if is_same else call.lost(reordered=True)
    return call.lost(reordered=True) if at is None or (at < 0).any() else tag.take(at)
