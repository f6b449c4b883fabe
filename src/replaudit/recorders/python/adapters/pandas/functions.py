"""pandas: the methods that hand a table, or its parts, to a function."""

from __future__ import annotations

from functools import partial
from types import CodeType, FunctionType
from typing import Any, Callable, Iterable, Iterator

from ...lineage import elements, origins, scalar_tags, tags
from ...lineage.algebra import Tag, combine, names_of, vector
from ...lineage.calls import Call, Follow, axis_of, prepares
from ...lineage.pandas_labels import by_name, columns_like, positions_named, same_index
from ...lineage.steps import later_rows, learning, screening
from ...modelling import models
from ...recording import places
from ...recording.data_kinds import PANDAS, is_data, kind, same_values, width
from ..operations import arithmetic, fallback
from .tables import TABLES, column_of, method

_WATCHED_ROWS = _MOST_SUMMARIES = 8
_MOST_WORDS = 200
# A table of so few columns was cut out for the function that it is handed to.
_FEW_COLUMNS = 3
_RATINGS = (
    "corr corrcoef pearsonr spearmanr kendalltau pointbiserialr linregress ttest_ind mannwhitneyu "
    "ranksums ks_2samp f_oneway kruskal crosstab roc_auc_score pvalues"
)
_STATISTICS = "mean median mode std var min max sum quantile nanmean nanmedian nanstd percentile"


@prepares(TABLES, "apply", if_traced=True)
def apply_function(call: Call) -> Follow | None:
    """A function that uses a model on each row in turn makes predictions for those rows."""
    before, function = models.uses.copy(), call.args[1:2]
    returned = _watch_rows(call)
    columns = _hand_columns(call)
    summaries = _watch_summaries(call)
    rated = list(screening.last)

    def follow(call: Call) -> Tag | None:
        call.args[1:2] = function
        if made := _of_columns(call, columns):
            return made
        tag, used = apply(call), list(models.uses - before)
        found = {cell.whole.form if cell else "" for cell in returned}
        if tag and len(found) == 1 and not used:
            return tag.holding([tag.whole._replace(form=found.pop())])
        if tag and not tag.has_rows and screening.last != rated:
            return learning.held(tag, filter(screening.of, screening.last))
        if tag and tag.has_rows and 0 < len(summaries) <= _MOST_SUMMARIES:
            tag = learning.apply_to(tag, list(summaries.values()))
        if not (used and tag and tag.has_rows):
            return tag
        sides = [models.predict(fit, tag.size, tag.whole).whole for fit in used[:16]]
        return vector(tag.size, combine(sides))

    return follow


def _watch_rows(call: Call) -> list[Tag | None]:
    """Trace a function of rows on the first few, to learn what it makes of their predictions."""
    tag, function = call.tag(call.subject), call.argument(1)
    returned: list[Tag | None] = []
    by_row = kind(call.subject) == "frame" and axis_of(call, 2, 0) == 1
    if not (by_row and tag and tag.whole.predicted and places.is_study(function)):
        return returned

    def watched(row: Any, *args: Any, **kwargs: Any) -> Any:
        if len(returned) >= min(_WATCHED_ROWS, tag.size):
            return function(row, *args, **kwargs)
        tags.put(row, elements.element(tag, len(returned), row))
        scalar_tags.result = None
        result = function(row, *args, **kwargs)
        returned.append(scalar_tags.result)
        tags.put(row, None)  # pandas fills the same object with the next row.
        return result

    call.args[1] = watched
    return returned


def _watch_summaries(call: Call) -> dict[Any, learning.LearnedStep]:
    """Those that a function of single rows works out and returns, as when it fills holes.

    Many different ones are windows, each for its own row.
    """
    function = call.argument(1)
    found: dict[Any, learning.LearnedStep] = {}
    by_row = kind(call.subject) == "series" or axis_of(call, 2, 0) == 1
    if not (by_row and places.is_study(function) and summarises(function)):
        return found

    @places.shielded
    def keep(cell: Tag) -> None:
        for step in cell.whole.pending if not cell.has_rows else ():
            found.setdefault((step.name, names_of(combine(step.seen)), step.rows.tobytes()), step)

    def watched(*args: Any, **kwargs: Any) -> Any:
        scalar_tags.result = None
        result = function(*args, **kwargs)
        if scalar_tags.result and len(found) <= _MOST_SUMMARIES:
            keep(scalar_tags.result)
        return result

    call.args[1] = watched
    return found


def _hand_columns(call: Call) -> list[Any]:
    """A function of columns may score each model's predictions, or test each column, in turn."""
    table, tag = call.subject, call.tag(call.subject)
    by_column = kind(table) == "frame" and axis_of(call, 2, 0) == 0 and len(call.args) > 1
    words = getattr(getattr(call.argument(1), "__code__", None), "co_names", ())
    rates = any(word in _RATINGS.split() for word in words)
    returned: list[Any] = []
    if by_column and tag and (tag.whole.predicted or rates) and not tag.across:
        keep = returned.append if tag.whole.predicted else None
        call.args[1] = tagging_argument(call.args[1], partial(columns_like, table, tag), keep)
    return returned


def _of_columns(call: Call, returned: list[Any]) -> Tag | None:
    """The table of the series that a function made of each column, such as an origin's errors."""
    table = call.result
    if (
        kind(table) != "frame"
        or len(returned) != table.shape[1]
        or len(set(map(id, returned))) < len(returned)
    ):
        return None
    if not returned or not all(kind(each) == "series" and call.tag(each) for each in returned):
        return None
    return Tag(len(table), tuple(column_of(call, each, table.index).whole for each in returned))


def _columns_read(call: Call, tag: Tag) -> Tag:
    """The columns that a function of rows names, or all if it sums up the whole row."""
    table = call.subject
    if kind(table) != "frame":
        return tag
    known, words = by_name(table, tag), list(_words([*call.args[1:], *call.kwargs.values()]))
    named = [known[word] for word in words if word in known]
    if named:
        return tag.holding(named)
    # A function that picks cells by their positions, or by keys that it works out, reads only some.
    picks = places.is_study(call.argument(1, "func")) and _LEARNERS.isdisjoint(words)
    return tag.marked(columns=()) if picks and len(known) > _FEW_COLUMNS else tag


def _words(values: Iterable[Any], depth: int = 3) -> Iterator[Any]:
    """The texts among some values, and those that the study's functions among them can reach."""
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, (list, tuple)):
            yield from _words(value[:_MOST_WORDS], depth - 1) if depth else ()
        elif isinstance(value, CodeType):
            yield from value.co_names
            yield from _words(value.co_consts, depth)
        elif depth and isinstance(value, FunctionType) and places.is_study(value):
            own = list(_words([value.__code__, value.__defaults__], depth))
            yield from own
            yield from _words(map(value.__globals__.get, own), depth - 1)


def _by_row(call: Call, tag: Tag) -> Tag:
    """A function that gives its row back leaves most columns as they were."""
    table, result, read = call.subject, call.result, _columns_read(call, tag).blended()
    if kind(table) != "frame" or kind(result) != "frame":
        return read
    known = by_name(table, tag)
    return tag.holding(
        known[name] if name in known and same_values(table[name], result[name]) else read.whole
        for name in result.columns
    )


@method("transform agg aggregate")
def apply(call: Call) -> Tag | None:
    table, result = call.subject, call.result
    tag = call.tag(table)
    if tag is None or kind(result) not in PANDAS or not same_index(table.index, result.index):
        is_statistic = axis_of(call, 2, 0) == 0 and summarises(call.argument(1, "func"))
        return arithmetic.statistic(call, *([table] if is_statistic else []))
    if kind(table) == "series" or axis_of(call, 2, 0) == 1:
        return arithmetic.altered(_by_row(call, tag))
    if kind(result) != "frame" or fallback.is_permutation(table, result):
        return call.lost(reordered=True)
    own = arithmetic.summary_steps(call, table) if summarises(call.argument(1, "func")) else ()
    tag = later_rows.by_function(call.argument(1, "func"), table, tag, lambda: None)
    return arithmetic.altered(learning.apply_to(columns_like(table, tag, result), own))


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


@prepares(TABLES, "pipe", if_traced=True)
def pipe(call: Call) -> Follow | None:
    if len(call.args) > 1 and callable(call.args[1]):
        call.args[1] = tagging_argument(call.args[1], lambda given: call.tag(call.subject))
    return fallback.unknown


def tagging_argument(function: Any, tag_of: Callable[[Any], Tag | None], keep: Any = None) -> Any:
    """Wrap a function of the study's, so that the copy which pandas hands it has its tag."""
    if not places.is_study(function):
        return function

    def handed(given: Any, *args: Any, **kwargs: Any) -> Any:
        places.shielded(lambda: tags.put(given, tag_of(given)))()
        result = function(given, *args, **kwargs)
        if keep is not None:
            places.shielded(keep)(result)
        return result

    handed.__name__ = getattr(function, "__name__", "function")
    return handed


@prepares("frame", "assign", if_traced=True)
def assign(call: Call) -> Follow | None:
    frame = call.subject
    tag = call.tag_or_empty(frame)
    computed: dict[str, list[Any]] = {name: [] for name in call.kwargs}
    given = dict(call.kwargs)

    def current(table: Any) -> Tag:
        added = range(width(frame), width(table))
        changes = dict.fromkeys(added, tag.whole) if added else {}
        for name, value in given.items():
            if name in table.columns and (computed[name] or not callable(value)):
                value = computed[name][0] if computed[name] else value
                lineage = column_of(call, value, frame.index).whole
                lineage = origins.adopt_rows(lineage, tag, name, exact=not is_data(value))
                changes.update(dict.fromkeys(positions_named(table, name), lineage))
        return tag.widened(width(frame)).replacing(changes)

    def keep(name: str, result: Any) -> None:
        # Its tag is read now, as older pandas goes on to write over what it is a view of.
        call.tag(result)
        computed[name].append(result)

    for name, value in given.items():
        call.kwargs[name] = tagging_argument(value, current, partial(keep, name))
    return lambda call: current(call.result)
