"""pandas: making tables, and the methods that keep, drop or reorder rows."""

from __future__ import annotations

import copy
from functools import partial
from typing import Any, Callable

from .. import (
    arithmetic,
    draws,
    elements,
    handover,
    labels,
    lessons,
    models,
    origins,
    places,
    recovery,
    scores,
    tags,
)
from ..calls import Call, Follow, axis_of, follows, prepares
from ..lineage import EMPTY, Lineage, Tag, combine, draws_of, lose, vector
from ..values import PANDAS, is_data, kind, length, np, pd, same_values, shape, width

TABLES = "frame series"
_WATCHED_ROWS = 8
_STATISTICS = "mean median mode std var min max sum quantile nanmean nanmedian nanstd percentile"


def method(names: str, owners: str = TABLES) -> Callable[[Follow], Follow]:
    """Register a method. With `inplace=True`, it is followed as if it had returned a new table."""

    def register(follow: Follow) -> Follow:
        prepares(owners, names)(lambda call: _prepare(call, follow))
        return follow

    return register


def _prepare(call: Call, follow: Follow) -> Follow | None:
    if not call.is_traced():
        return None
    if not call.kwargs.get("inplace"):
        return follow
    table = call.subject
    before = table.copy(deep=False)
    tags.put(before, tags.get(table))

    def in_place(call: Call) -> None:
        kwargs = {name: value for name, value in call.kwargs.items() if name != "inplace"}
        args = [before, *call.args[1:]]
        twin = Call(call.owner, call.name, getattr(before, call.name), args, kwargs)
        twin.result, twin.is_method = table, True
        tags.put(table, None)
        tags.put(table, follow(twin))
        tags.edited(table)

    return in_place


method("*")(recovery.unknown)


def column_of(call: Call, value: Any, index: Any, cell: Tag | None = None) -> Tag:
    """The tag of a value that becomes one or more columns beside an index."""
    tag = call.tag(value) if is_data(value) else None
    if tag is None:
        return vector(len(index), Lineage(draws=draws_of([cell])))
    tag = labels.aligned(value, call.upright(value), index)
    if tag.has_rows and (tag.across or tag.size != len(index)):
        return vector(len(index), lose(f"{call.name}()", [tag], reordered=True))
    return tag._replace(size=len(index))


def completed(call: Call, tag: Tag) -> Tag | None:
    """Give rows to those columns of a new table that have none."""
    if not origins.is_new(tag):
        names = labels.names(call.result)
        if all(column.strands for column in tag.columns) or not tag.has_rows:
            return tag
        columns = zip(tag.spread(len(names)), names)
        return tag.holding(origins.adopt(column, tag, name) for column, name in columns)
    if kind(call.result) == "series":
        return tag
    tags.put(call.result, tag)
    origins.originate([call.result], call.name)
    return None


@follows("pandas", "DataFrame Series Index Categorical array from_dict from_records", always=True)
def construct(call: Call) -> Tag | None:
    data, result = call.argument(0, "data", "values"), call.result
    index = result.index if kind(result) in PANDAS else range(len(result))
    if not length(result):
        return None
    if kind(data) == "dict" and kind(result) == "frame":
        return _from_columns(call, data)
    if kind(result) == "frame" and kind(data) == "array":
        call.originate(data)
    stream, yielded = elements.streams.get(data), elements.generators.get(data)
    tag = yielded.tag() if yielded else call.tag(data)
    if stream and kind(result) == "frame":
        rows = list(result.itertuples(index=False, name=None))
        elements.drain(stream, rows)
        tag = tags.deep(rows)
    if tag is None:
        return completed(call, vector(len(result), EMPTY)) if kind(result) == "frame" else None
    if kind(result) in PANDAS and kind(data) in PANDAS:
        tag = labels.columns_like(data, labels.aligned(data, tag, index), result)
    elif tag.has_rows and is_data(data) and (tag.size <= length(data) or kind(result) != "frame"):
        tag = elements.upright(data, tag)
    tag = tag if tag.has_rows else tag._replace(size=len(result))
    return completed(call, tag) if kind(result) == "frame" and not tag.across else tag


def _from_columns(call: Call, data: dict[Any, Any]) -> Tag | None:
    result = call.result
    if call.kwargs.get("orient", "columns") != "columns":
        return call.lost(reordered=True) if call.inputs() else None
    values = [data.get(name) for name in result.columns]
    arrays = [v for v in values if kind(v) == "array" and shape(v) == (len(result),)]
    is_fresh = all(origins.is_new(call.tag(value)) for value in values if is_data(value))
    parts = [column_of(call, value, result.index) for value in values]
    origins.join(parts or [vector(0, EMPTY)], keyed=False)
    tag = completed(call, Tag(len(result), tuple(part.whole for part in parts) or (EMPTY,)))
    made = tags.get(result) if is_fresh else None
    for position, value in enumerate(values) if made else ():
        # The study may go on using the arrays, which are the same rows as the table's.
        if made and any(value is array for array in arrays):
            tags.put(value, made.holding([made.column(position)]))
    return tag


_SAME_VALUES = (
    "copy astype to_numpy to_frame to_series convert_dtypes infer_objects rename rename_axis "
    "set_axis add_prefix add_suffix round swaplevel droplevel ravel to_period to_timestamp "
    "tz_localize tz_convert"
)


@method(_SAME_VALUES, "frame series index")
def same_cells(call: Call) -> Tag | None:
    return call.tag(call.subject)


_RECODINGS = (
    "replace isin isna isnull notna notnull between rank cumsum cumprod cummax cummin interpolate "
    "ffill bfill pad backfill applymap map duplicated get_level_values strftime"
)


@method(_RECODINGS, "frame series index")
def recode(call: Call) -> Tag | None:
    table, mapping = call.subject, call.argument(1, "arg", "func")
    tag = arithmetic.rowwise(call, table)
    looked_up = call.tag(mapping) if call.name == "map" and is_data(mapping) else None
    if tag and looked_up and looked_up.has_rows and mapping.index.is_unique:
        found = lessons.looked_up(looked_up.take(mapping.index.get_indexer(table)), tag)
        origins.join([tag, found], keyed=True)
        tag = tag.holding([combine([found.whole, tag.whole])])
    elif tag and call.name == "map" and any(t.whole.predicted for t in call.inputs()[1:]):
        return call.lost(reordered=True)
    tag = arithmetic.altered(tag) or vector(length(call.result), EMPTY)
    return tag.drawn(call.draws())


@follows("pandas", "to_numeric to_datetime to_timedelta cut qcut isna isnull notna notnull")
@follows("pandas series", "factorize")
def recode_function(call: Call) -> Tag | None:
    if not is_data(call.subject):
        return call.cells.get(0)
    counted = call.name == "cut" and kind(call.argument(1, "bins")) == "scalar"
    own = arithmetic.learning(call, call.subject) if counted or call.name == "qcut" else ()
    if not isinstance(call.result, tuple):
        tag = arithmetic.altered(arithmetic.rowwise(call, call.subject))
        return tag and lessons.teach(tag, own)
    if own:
        tags.put(call.result[1], lessons.held(vector(len(call.result[1]), EMPTY), own))
    tag = arithmetic.altered(call.tag(call.subject))
    tags.put(call.result[0], tag and lessons.teach(tag, own))
    return None


@follows("accessor", "*")
def accessor_method(call: Call) -> Tag | None:
    tag = call.tag(call.subject)
    if tag is None or not is_data(call.result):
        return tag
    same = length(call.result) == tag.size and kind(call.result) in PANDAS
    others = [call.rows(value) for value in call.operands[1:] if kind(value) == "series"]
    lineage = combine([tag.whole, *others])
    return arithmetic.altered(tag.holding([lineage])) if same else call.lost()


_STEPS = {"div": "truediv", "divide": "truediv", "subtract": "sub", "multiply": "mul"}
_ARITHMETIC = "add sub mul truediv floordiv mod pow eq ne lt le gt ge abs radd rsub rmul rdiv"


@method(f"{_ARITHMETIC} {' '.join(_STEPS)} where mask clip fillna combine_first")
def calculate(call: Call) -> Tag | None:
    down = axis_of(call, 99) == 0 or call.name in ("where", "mask")
    call.args += [value for value in call.kwargs.values() if kind(value) in PANDAS]
    if call.name == "fillna" and kind(call.subject) == "frame" and kind(call.args[-1]) != "frame":
        return call.tag(call.subject)
    if call.name in ("fillna", "combine_first") and kind(call.args[-1]) == "series":
        return _filled(call)
    step = "same" if call.name == "fillna" else _STEPS.get(call.name, call.name)
    return arithmetic.elementwise(call, step, down=down)


def _filled(call: Call) -> Tag | None:
    """A filler that was lost, such as a mean, does not make the filled column's rows unknown."""
    filler = call.tag(call.args[-1])
    if filler and filler.has_rows:
        return arithmetic.elementwise(call, "other")
    return arithmetic.rowwise(call, call.subject)


@prepares(TABLES, "apply")
def apply_function(call: Call) -> Follow | None:
    """A function that uses a model on each row in turn makes predictions for those rows."""
    if not call.is_traced():
        return None
    before, function = models.uses.copy(), call.args[1:2]
    returned = _watch_rows(call)

    def follow(call: Call) -> Tag | None:
        call.args[1:2] = function
        tag, used = apply(call), list(models.uses - before)
        found = {cell.whole.form if cell else "" for cell in returned}
        if tag and len(found) == 1 and not used:
            return tag.holding([tag.whole._replace(form=found.pop())])
        if not (used and tag and tag.has_rows):
            return tag
        made = [models.predict(fit, tag.size, tag.whole).whole for fit in used[:16]]
        return vector(tag.size, combine(made))

    return follow


def _watch_rows(call: Call) -> list[Tag | None]:
    """Trace a function of rows on the first few, to learn what it makes of their predictions."""
    tag, function = call.tag(call.subject), call.argument(1)
    returned: list[Tag | None] = []
    by_row = kind(call.subject) == "frame" and axis_of(call, 2, 0) == 1
    if not (by_row and tag and tag.whole.predicted and places.is_study(function)):
        return returned
    table = tag

    def watched(row: Any, *args: Any, **kwargs: Any) -> Any:
        if len(returned) >= min(_WATCHED_ROWS, table.size):
            return function(row, *args, **kwargs)
        tags.put(row, elements.element(table, len(returned), row))
        handover.result = None
        result = function(row, *args, **kwargs)
        returned.append(handover.result)
        tags.put(row, None)  # pandas fills the same object with the next row.
        return result

    call.args[1] = watched
    return returned


def _columns_read(call: Call, tag: Tag) -> Tag:
    """The columns that a function of rows names, or all if it names none."""
    code = getattr(call.argument(1, "func"), "__code__", None)
    words = (*code.co_names, *(c for c in code.co_consts if isinstance(c, str))) if code else ()
    known = labels.by_name(call.subject, tag) if kind(call.subject) == "frame" else {}
    return tag.holding([known[word] for word in words if word in known] or tag.columns)


@method("transform agg aggregate")
def apply(call: Call) -> Tag | None:
    table, result = call.subject, call.result
    tag = call.tag(table)
    if (
        tag is None
        or kind(result) not in PANDAS
        or not labels.same_index(table.index, result.index)
    ):
        is_statistic = axis_of(call, 2, 0) == 0 and summarises(call.argument(1, "func"))
        return arithmetic.statistic(call, *([table] if is_statistic else []))
    if kind(table) == "series" or axis_of(call, 2, 0) == 1:
        return arithmetic.altered(_columns_read(call, tag).blended())
    if kind(result) != "frame" or recovery.is_permutation(table, result):
        return call.lost(reordered=True)
    own = arithmetic.learning(call, table) if summarises(call.argument(1, "func")) else ()
    return arithmetic.altered(lessons.teach(labels.columns_like(table, tag, result), own))


_LEARNERS = {*_STATISTICS.split(), "zscore", "scale", "minmax_scale", "qcut", "winsorize"}
_WINDOWS = {"shift", "rolling", "expanding", "ewm", "cumsum"}


def summarises(function: Any) -> bool:
    """Whether a function that pandas runs out of sight reduces the whole column that it gets."""
    if places.is_study(function):
        words = set(getattr(getattr(function, "__code__", None), "co_names", ()))
    else:
        functions = function if kind(function) == "list" else [function]
        words = {str(getattr(each, "__name__", each)) for each in functions}
    return not words.isdisjoint(_LEARNERS) and words.isdisjoint(_WINDOWS)


@prepares(TABLES, "pipe")
def pipe(call: Call) -> Follow | None:
    if not call.is_traced():
        return None
    if len(call.args) > 1 and callable(call.args[1]):
        call.args[1] = handing(call.args[1], lambda given: call.tag(call.subject))
    return recovery.unknown


def handing(function: Any, tag_of: Callable[[Any], Tag | None], keep: Any = None) -> Any:
    """Wrap a function of the study's, so that the copy which pandas hands it has its tag."""
    if not places.is_study(function):
        return function

    def handed(given: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            tags.put(given, tag_of(given))
        except Exception as error:
            places.fault(error)
        result = function(given, *args, **kwargs)
        try:
            if keep is not None:
                keep(result)
        except Exception as error:
            places.fault(error)
        return result

    handed.__name__ = getattr(function, "__name__", "function")
    return handed


@prepares("frame", "assign")
def assign(call: Call) -> Follow | None:
    frame = call.subject
    if not call.is_traced():
        return None
    tag = call.tag_or_empty(frame)
    known = labels.by_name(frame, tag)
    computed: dict[str, list[Any]] = {name: [] for name in call.kwargs}
    given = dict(call.kwargs)

    def current(table: Any) -> Tag:
        columns = dict(known)
        for name, value in given.items():
            if name in table.columns and (computed[name] or not callable(value)):
                value = computed[name][0] if computed[name] else value
                lineage = column_of(call, value, frame.index).whole
                columns[name] = origins.adopt(lineage, tag, name, exact=not is_data(value))
        return tag.holding(columns.get(name, tag.whole) for name in table.columns)

    def keep(name: str, result: Any) -> None:
        # Its tag is read now, as older pandas goes on to write over what it is a view of.
        call.tag(result)
        computed[name].append(result)

    for name, value in given.items():
        call.kwargs[name] = handing(value, current, partial(keep, name))
    return lambda call: current(call.result)


@method("eval", "frame")
def evaluate(call: Call) -> Tag | None:
    tag = call.tag(call.subject)
    if tag is None or length(call.result) != tag.size or "@" in str(call.argument(1, "expr")):
        return recovery.unknown(call)
    return labels.columns_like(call.subject, tag, call.result)


@method("select_dtypes reset_index set_index", "frame series")
def change_columns(call: Call) -> Tag | None:
    table, result = call.subject, call.result
    tag = call.tag(table)
    if tag is None or tag.across:
        return tag and call.lost()
    if kind(table) == "series" and kind(result) == "frame":
        return completed(call, tag.holding([EMPTY] * (width(result) - 1) + [tag.whole]))
    return completed(call, labels.columns_like(table, tag, result, EMPTY)) if tag.has_rows else tag


@follows("pandas", "get_dummies")
def dummies(call: Call) -> Tag | None:
    table, tag = call.subject, call.tag(call.subject)
    if tag is None or kind(table) != "frame":
        return tag and arithmetic.altered(tag.blended())
    known = labels.by_name(table, tag)
    encoded = [name for name in known if name not in call.result.columns]

    def origin(name: Any) -> Lineage:
        stems = [old for old in encoded if str(name).startswith(str(old))] or encoded
        return known[name] if name in known else combine([known[old] for old in stems])

    return tag.holding(map(origin, call.result.columns))


@method("squeeze")
def squeeze(call: Call) -> Tag | None:
    tag = call.tag(call.subject)
    return tag and (tag._replace(across=True) if length(call.result) != tag.size else tag)


_BY_VALUES = "dropna sort_values drop_duplicates query nlargest nsmallest explode head tail"
_BY_LABELS = "drop reindex sort_index xs truncate take filter repeat asfreq first last"


def _replayed(call: Call) -> Any:
    """Where the result's rows were, found by running the method again on their numbers."""
    table = call.subject
    kwargs = {k: v for k, v in call.kwargs.items() if k not in ("ignore_index", "columns")}
    if call.name in _BY_LABELS.split():
        kwargs.pop("fill_value", None)
        shadow = getattr(labels.numbered(table.index), call.name)(*call.args[1:], **kwargs)
        return shadow.fillna(-1).to_numpy("int64")
    if "columns" in call.kwargs:
        kwargs["columns"] = call.kwargs["columns"]
    if call.name == "query":
        frame = places.study_frame()
        kwargs = {"local_dict": dict(frame.f_locals), "global_dict": frame.f_globals, **kwargs}
    shadow = table.copy(deep=False)
    levels = [table.index.get_level_values(n) for n in range(table.index.nlevels)]
    named = [level for level in levels if level.name is not None]
    shadow.index = pd.MultiIndex.from_arrays([*named, np.arange(len(table))])
    picked = getattr(shadow, call.name)(*call.args[1:], **kwargs)
    return picked.index.get_level_values(-1).to_numpy("int64")


def _on_columns(call: Call) -> bool:
    if kind(call.subject) != "frame" or call.name in ("nlargest", "nsmallest"):
        return False
    only_columns = "columns" in call.kwargs and "index" not in call.kwargs and len(call.args) == 1
    default = 1 if call.name == "filter" else 0
    return only_columns or axis_of(call, 2 if call.name == "drop" else 99, default) == 1


@method(f"{_BY_VALUES} {_BY_LABELS}")
def choose_rows(call: Call) -> Tag | None:
    table, result = call.subject, call.result
    tag = call.tag(table)
    if tag is None or not tag.has_rows:
        return call.tag_or_empty(table).scattered(length(result)).drawn(call.draws())
    if tag.across or kind(result) not in PANDAS or len(shape(result)) != len(shape(table)):
        return call.lost()
    tag = labels.columns_like(table, tag, result, EMPTY)
    if _on_columns(call):
        return tag
    relabelled = call.kwargs.get("ignore_index") or call.kwargs.get("method")
    positions = None if relabelled else labels.positions_of(table.index, result.index)
    if positions is None:
        positions = _replayed(call)
    if len(positions) != len(result):
        return recovery.unknown(call)
    keys = [call.tag(value) for value in call.operands[1:]]
    if call.name in ("sort_values", "nlargest", "nsmallest", "query"):
        keys.append(call.tag(table))
    return tag.take(positions).drawn(draws_of(keys))


@prepares(TABLES, "sample")
def sample(call: Call) -> Follow | None:
    table, state = call.subject, call.argument(5, "random_state")
    call.originate(table)
    tag = call.tag_or_empty(table)
    by_labels = table.index.is_unique and not call.kwargs.get("ignore_index")
    twin = None if by_labels else copy.deepcopy(np.random.mtrand._rand if state is None else state)

    def follow(call: Call) -> Tag | None:
        result = call.result
        if axis_of(call, 6, 0) == 1:
            return labels.columns_like(table, tag, result).drawn(draws.draw("sample", state))
        positions = table.index.get_indexer(result.index) if by_labels else _resampled(call, twin)
        replace = bool(call.argument(3, "replace"))
        drawn = draws.draw("sample", state, positions, population=len(table), replace=replace)
        if not by_labels and not same_values(table.iloc[positions[:50]], result.iloc[:50]):
            return call.lost(reordered=True).drawn(drawn)
        return tag.take(positions).drawn(drawn)

    return follow


def _resampled(call: Call, twin: Any) -> Any:
    table = call.subject
    names = ("n", "frac", "replace", "weights")
    options = {name: call.argument(position, name) for position, name in enumerate(names, 1)}
    if isinstance(options["weights"], str):
        options["weights"] = table[options["weights"]]
    options["replace"] = bool(options["replace"])
    return labels.numbered(table.index).sample(**options, random_state=twin).to_numpy()


def lagged(call: Call, tag: Tag, earlier: Any) -> Tag:
    """`shift` moves rows. `diff` and `pct_change` set each row against an earlier one."""
    moved = tag.take(earlier.fillna(-1).to_numpy("int64"))._replace(selected=tag.selected)
    if call.name == "shift":
        return moved
    return tag.holding(combine(pair)._replace(form="") for pair in zip(tag.columns, moved.columns))


@method("shift diff pct_change")
def lag(call: Call) -> Tag | None:
    tag, periods = call.tag(call.subject), call.argument(1, "periods", default=1)
    if tag and not tag.has_rows:
        return tag.scattered(tag.size)
    if tag is None or is_data(periods) or axis_of(call, 99, 0) == 1:
        return arithmetic.rowwise(call, call.subject, blend=True)
    if call.kwargs.get("freq") is not None:
        return tag if call.name == "shift" else call.lost()
    return lagged(call, tag, labels.numbered(call.subject.index).shift(periods))


_SUMMARIES = "sum mean median std var min max prod any all count nunique idxmax idxmin sem skew"


@method(_SUMMARIES)
def reduce(call: Call) -> Tag | None:
    return arithmetic.reduce(call, call.name, axis_of(call, 1, 0))


@method("describe quantile mode cov unique", "frame series index")
def summarise(call: Call) -> Tag | None:
    if call.name in ("describe", "quantile", "mode"):
        return arithmetic.statistic(call, call.subject)
    return arithmetic.summary(call)


@method("value_counts")
def count_values(call: Call) -> Tag | None:
    tag = call.tag(call.subject)
    if tag and kind(call.subject) == "series":
        scores.reduction(tag, "mean" if call.kwargs.get("normalize") else "sum", None)
        if tag.has_rows and not tag.across and not tag.whole.predicted:
            groups = call.result.index.get_indexer(call.subject)
            return origins.group(tag, groups, len(call.result))
    return arithmetic.summary(call)


@method("corr")
def correlate(call: Call) -> Tag | None:
    table, other = call.subject, call.argument(1, "other")
    tag = call.tag_or_empty(table)
    if kind(other) == "series":
        right = column_of(call, other, table.index).whole
        scores.between("correlation", call.result, len(table), tag.whole, right, None)
    elif shape(call.result) == (2, 2) == (2, width(table)):
        left, right = tag.spread(2)
        scores.between("correlation", call.result.iloc[0, 1], len(table), left, right, None)
    return arithmetic.statistic(call, table, other, across=True)


@method("corrwith")
def correlate_columns(call: Call) -> Tag | None:
    return arithmetic.statistic(call, call.subject, call.argument(1, "other"), across=True)


@method("iterrows itertuples items", TABLES)
def iterate(call: Call) -> Tag | None:
    table, tag = call.subject, call.tag(call.subject)
    if tag is None:
        return None
    rows = tag
    if call.name == "itertuples" and call.argument(1, "index", default=True):
        rows = tag.holding([EMPTY, *tag.spread(width(table))])

    def describe(position: int, value: Any) -> elements.Item:
        if call.name == "itertuples":
            return elements.element(rows, position, value)
        if call.name == "items" and kind(table) == "frame":
            return None, rows.holding([rows.column(position)])
        return None, elements.element(rows, position, value[1])

    elements.streams.put(call.result, elements.Stream(describe))
    return call.lost(reordered=True)


@method("to_dict", "series")
def to_mapping(call: Call) -> Tag | None:
    """Groups' summaries keep their lessons in the dict that maps them back."""
    tag = call.tag_or_empty(call.subject)
    return lessons.held(call.lost(reordered=True), tag.columns[0].lessons)


@method("to_dict", "frame")
def to_dict(call: Call) -> Tag | None:
    tag, orient = call.tag(call.subject), call.argument(1, "orient")
    if tag and orient == "records":
        for position, row in enumerate(call.result):
            tags.put(row, elements.element(tag, position, row))
        return None
    if tag and orient in ("list", "series"):
        for position, column in enumerate(call.result.values()):
            tags.put(column, tag.holding([tag.column(position)]))
        return None
    return call.lost(reordered=True)
