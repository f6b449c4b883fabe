"""polars: the lineage of an expression, worked out from how it was made and from its table."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import Any, Callable, Mapping, NamedTuple, Sequence

from ...lineage import recipes
from ...lineage.algebra import EMPTY, Lineage, Tag, combine, lose, pending_in, vector
from ...lineage.recipes import Operand, Recipe
from ...lineage.steps import later_rows, learning
from ...lineage.steps.learning import LearnedStep
from ...lineage.wide_columns import WIDE
from ...modelling import arguments, score_forms, scores, tentative_scores
from ...recording.data_kinds import is_data, is_polars_frame, kind, np, pl
from .tables import flattened, is_deferred, matched

_SAME = arguments.names("alias cast round lit name to_physical shrink_dtype set_sorted")
# The step of a score that each of these is, if it is not its own name.
_STEPS = {"sqrt": "root", "not": "invert"}
_BY_ROW = arguments.names(
    "add sub mul truediv floordiv mod pow eq ne lt le gt ge neg and or xor invert not "
    "abs sqrt cbrt log log1p log10 exp sin cos tan tanh arctan sign floor ceil clip cut replace "
    "replace_strict is_null is_not_null is_nan is_not_nan is_finite is_infinite is_between is_in "
    "fill_null fill_nan map_elements when then otherwise coalesce concat_str date datetime struct"
)
# A value from its own row and from earlier ones keeps the id of its own row, as in pandas.
_TRAILING = ("rolling_", "cum_", "ewm_", "forward_fill", "rank", "is_duplicated", "is_first_")
_STATISTICS = arguments.names("sum mean median std var min max quantile mode corr cov")
_COUNTS = arguments.names("len count n_unique null_count first last any all product")
_NAMING_COLUMNS = arguments.names("when then otherwise coalesce concat_str date datetime struct")
_LOOKING_UP = ("is_in", "replace", "replace_strict", "cut")
_STRATEGIES = ("mean", "min", "max")


class Column(NamedTuple):
    """One output of an expression."""

    lineage: Lineage
    """Of the table's rows. For a summary, these are the rows that it was made from."""
    is_summary: bool = False
    steps: tuple[LearnedStep, ...] = ()
    """What a summary has learned, until it meets data."""


class Evaluation:
    """`keys` are the expressions that part the rows into groups, and `order` sorts each group."""

    def __init__(
        self, frame: Any, known: Mapping[str, Lineage], keys: Sequence[Any] = (), order: Any = None
    ) -> None:
        self.frame, self.known, self.keys, self.order = frame, known, keys, order or {}
        self.by = [c.lineage for key in keys for c in Evaluation(frame, known).of(key)]

    @cached_property
    def groups(self) -> Any:
        table = self.frame.select(self.keys)
        return matched(table, table.unique(maintain_order=True))

    def _narrowed(self, expression: Any) -> Any:
        """The table with just the columns that an expression reads, as a query visits them all."""
        if kind(expression) != "expression" or len(self.known) <= WIDE:
            return self.frame
        roots = dict.fromkeys(expression.meta.root_names())
        is_named = not expression.meta.has_multiple_outputs() and roots.keys() <= self.known.keys()
        if not (roots and is_named):
            return self.frame
        return pl.DataFrame([self.frame.get_column(name) for name in roots])

    def of(self, expression: Any) -> list[Column]:
        """The outputs of an argument in which text names columns."""
        value = pl.col(expression) if isinstance(expression, str) else expression
        return self._operand(Operand(value))

    def _operand(self, given: Operand) -> list[Column]:
        value, tag = given
        if is_deferred(value):
            recipe = recipes.behind(value)
            return self._selection(value) or (
                self.made(recipe, value) if recipe else self._lost(value)
            )
        if tag is None:
            return [Column(EMPTY, not is_data(value) or len(value) != len(self.frame))]
        if not (is_data(value) and len(value) == len(self.frame) > 1) and tag.size != len(
            self.frame
        ):
            own = tag.whole
            plain = Lineage(draws=own.draws, learned=own.learned, fit=own.fit)
            return [Column(plain, True, pending_in([Lineage(pending=own.pending)]))]
        if is_polars_frame(value):
            return [Column(each) for each in tag.spread(value.width)]
        return [Column(tag.whole)]

    def _selection(self, value: Any) -> list[Column]:
        if kind(value) != "expression":
            return []
        meta = value.meta
        if not getattr(meta, "is_column_selection", meta.is_column)():
            return []
        return [Column(self.known[name]) for name in self._names(value)]

    def _lost(self, value: Any) -> list[Column]:
        roots = value.meta.root_names() if kind(value) == "expression" else []
        behind = [self.known[name] for name in roots if name in self.known] or self.known.values()
        return self._unknown("an expression", [Column(each) for each in behind])

    def _unknown(self, what: str, parts: Sequence[Column]) -> list[Column]:
        lineages = [part.lineage for part in parts]
        tentative_scores.meeting(len(self.frame), lineages)
        return [Column(lose(what, [vector(1, each) for each in lineages], reordered=True))]

    def _arguments(self, recipe: Recipe) -> list[list[Column]]:
        name = recipe.name
        is_naming = name in _NAMING_COLUMNS or name.endswith("_horizontal")
        is_naming = is_naming or (not recipe.is_method and name in _STATISTICS | _COUNTS)
        found = []
        for given in (*recipe.operands, *recipe.options.values()):
            listed = list(flattened([given.value])) if given.tag is None else [None]
            if any(is_deferred(v) or (is_naming and isinstance(v, str)) for v in listed):
                found += [self.of(value) for value in listed]
            else:
                found.append(self._operand(given))
        return found

    def made(self, recipe: Recipe, expression: Any = None) -> list[Column]:
        name = recipe.name
        if name == "over":
            return self._over(recipe)
        given = self._arguments(recipe)
        parts = [column for each in given for column in each]
        if name in ("len", "count") and not given:
            return [Column(combine(list(self.known.values())), True)]
        if not parts or name in ("int_range", "arange", "repeat"):
            return [Column(EMPTY)]
        if name.endswith("_horizontal") or name == "struct":
            return [self._by_row(recipe, parts)]
        follow = self._follower(recipe, expression)
        count = max(map(len, given))
        if follow is None or any(len(each) not in (1, count) for each in given):
            return self._unknown(f"{name}()", parts)
        return [follow(recipe, [each[at % len(each)] for each in given]) for at in range(count)]

    def _follower(self, recipe: Recipe, expression: Any) -> Callable[..., Column] | None:
        name = recipe.name
        if recipe.space:
            return None if name in ("explode", "join", "concat") else self._by_row
        if name in ("backward_fill", "interpolate") or recipe.setting(2, "strategy") == "backward":
            return self._filled
        if name == "qcut" or (name == "fill_null" and recipe.setting(2, "strategy") in _STRATEGIES):
            return self._learning
        if name in _SAME or name in _BY_ROW:
            return self._by_row
        if name in _STATISTICS or name in _COUNTS:
            return lambda recipe, parts: self._summary(recipe, parts, expression)
        if name in ("shift", "diff", "pct_change"):
            return self._lagged
        return self._trailing if name.startswith(_TRAILING) else None

    def _over(self, recipe: Recipe) -> list[Column]:
        options = {name: given.value for name, given in recipe.options.items()}
        keys = [given.value for given in recipe.operands[1:]] or [options.pop("partition_by", None)]
        keys = [key for key in flattened(keys) if key is not None]
        if options.pop("mapping_strategy", "group_to_rows") != "group_to_rows" or self.keys:
            return self._unknown("over()", self._operand(recipe.operands[0]))
        within = Evaluation(self.frame, self.known, keys, options)
        return [Column(within.beside_rows(each)) for each in within._operand(recipe.operands[0])]

    def beside_rows(self, column: Column) -> Lineage:
        """The lineage of an output that has a value for each of the table's rows."""
        if not column.is_summary:
            return column.lineage
        own = vector(len(self.frame), column.lineage._replace(form="", pair=None))
        # A statistic is no value of the row's own.
        return learning.applied(own.marked(columns=()).whole, column.steps)

    def _values(self, given: Operand) -> Any:
        if kind(given.value) != "expression":
            return given.value
        return self.frame.select(given.value).to_series().to_numpy()

    def _by_row(self, recipe: Recipe, parts: list[Column]) -> Column:
        name = recipe.name
        steps = tuple(step for part in parts for step in part.steps)
        own = parts[:1] if name in _LOOKING_UP else parts
        rows = [part.lineage for part in own if not part.is_summary]
        if not rows:
            return Column(combine([part.lineage for part in parts]), True, steps)
        values = [given.value for given in recipe.operands]
        if len(rows) == len(values) == 2 and score_forms.meeting(*rows) and not self.keys:
            values = [self._values(given) for given in recipe.operands]
        elif any(map(is_deferred, values[1:])):
            values = [None] if name == "pow" else []
        is_same = name in _SAME or recipe.space == "ExprNameNameSpace"
        step = "same" if is_same else _STEPS.get(name, name)
        tentative_scores.meeting(len(self.frame), rows)
        made = score_forms.apply(step, rows, values, constant_first=parts[0].is_summary)
        is_used = not made.predicted or name in ("lt", "le", "gt", "ge")
        return Column(learning.applied(made, [s for s in steps if is_used and not s.only_picks]))

    def _steps(self, name: str, seen: Sequence[Lineage]) -> tuple[LearnedStep, ...]:
        if not self.keys:
            return learning.of(name, seen, across=len(seen) > 1)
        return learning.of(f"group_by().{name}", (*seen, *self.by), groups=self.groups, across=True)

    def _learning(self, recipe: Recipe, parts: list[Column]) -> Column:
        own = parts[0].lineage
        if recipe.name == "fill_null" and not self._has_holes(recipe.operands[0], own):
            return parts[0]
        return Column(learning.applied(own, self._steps(recipe.name, [own])))

    def _column_of(self, given: Operand, own: Lineage) -> Any:
        """The values of the one output that has this lineage, as far as that can be told."""
        value = given.value
        table = self._narrowed(value).select(value) if kind(value) == "expression" else value
        if not is_polars_frame(table):
            return table
        named = [name for name in table.columns if self.known.get(name) is own]
        return table[named[0] if named else table.columns[0]]

    def _has_holes(self, given: Operand, own: Lineage) -> bool:
        return bool(self._column_of(given, own).null_count())

    def _summary(self, recipe: Recipe, parts: list[Column], expression: Any) -> Column:
        name, size = recipe.name, len(self.frame)
        seen = [part.lineage for part in parts if not part.is_summary]
        if not seen:
            return parts[0]
        if name == "corr" and len(seen) == 2:
            scores.between("correlation", self._number(expression), size, seen[0], seen[1], None)
        elif seen[0].predicted:
            value = self._number(expression) if score_forms.is_compared(seen[0]) else None
            tentative_scores.mixture(vector(size, seen[0]))
            scores.reduction(vector(size, seen[0]), name, value, by_group=bool(self.keys))
        if self.keys and name not in ("first", "last"):
            tentative_scores.grouped(size, self.by, seen if name in _STATISTICS else ())
        learns = name in _STATISTICS and not self._is_plain(recipe.operands[0], seen[0])
        steps = self._steps(name, seen) if learns else ()
        return Column(combine(seen)._replace(form="", pair=None), True, steps)

    def _is_plain(self, given: Operand, own: Lineage) -> bool:
        """Counts of missing values and the first day of a calendar say nothing about a variable."""
        if isinstance(given.value, str):
            given = Operand(pl.col(given.value))
        dtype = getattr(self._column_of(given, own), "dtype", None)
        return dtype in (pl.Boolean, pl.Date, pl.Datetime)

    def _number(self, expression: Any) -> Any:
        if not self.keys:
            with suppress(ValueError):  # It has several outputs.
                return (
                    self.frame.select(expression).item() if is_deferred(expression) else expression
                )
        return None

    def _moved(self, move: Callable[[Any], Any], numbers: Any = None) -> Any:
        """Replay a step on row numbers, in the same groups and order. -1 is no row."""
        name = "<row>"
        numbers = pl.Series(name, np.arange(len(self.frame))) if numbers is None else numbers
        moved = move(pl.col(name))
        if self.keys or self.order:
            moved = moved.over(self.keys or pl.lit(0), **self.order)
        table = self.frame.with_columns(numbers.alias(name))
        return table.select(moved.fill_null(-1)).to_series().to_numpy()

    def _lagged(self, recipe: Recipe, parts: list[Column]) -> Column:
        periods, own = recipe.setting(1, "n", 1), parts[0].lineage
        if (
            parts[0].is_summary
            or kind(periods) != "scalar"
            or recipe.setting(2, "null_behavior") == "drop"
        ):
            return self._unknown(f"{recipe.name}()", parts)[0]
        earlier = vector(len(self.frame), own).take(self._moved(lambda n: n.shift(periods))).whole
        if recipe.name != "shift":
            return Column(combine([own, earlier])._replace(form=""))
        return Column(learning.applied(earlier, [s for part in parts[1:] for s in part.steps]))

    def _borrowing(self, step: str, own: Lineage, givers: Any, across: bool) -> Column:
        takers = np.flatnonzero((givers >= 0) & (givers != np.arange(len(givers))))
        return Column(later_rows.borrowed(step, own, takers, givers[takers], across))

    def _filled(self, recipe: Recipe, parts: list[Column]) -> Column:
        own = parts[0].lineage
        holes = self._column_of(recipe.operands[0], own).is_null().arg_true()
        numbers = pl.Series(np.arange(len(self.frame))).scatter(holes, None)
        return self._borrowing(recipe.name, own, self._moved(pl.Expr.backward_fill, numbers), False)

    def _trailing(self, recipe: Recipe, parts: list[Column]) -> Column:
        own = parts[0].lineage._replace(form="", pair=None)
        if recipe.name.startswith("cum_") and recipe.setting(1, "reverse"):
            return self._unknown(f"{recipe.name}(reverse=True)", parts)[0]
        if recipe.setting(99, "center"):
            ahead = self._moved(lambda numbers: numbers.shift(-1))
            return self._borrowing(f"{recipe.name}(center=True)", own, ahead, True)
        return parts[0]._replace(lineage=own)

    def outputs(self, given: Sequence[Operand], named: dict[str, Operand]) -> dict[str, Column]:
        """The columns that the arguments of `select`, `with_columns` or `agg` make."""
        found: dict[str, Column] = {}
        for name, operand in [*(("", each) for each in given), *named.items()]:
            value = operand.value
            made = self.of(value) if isinstance(value, str) else self._operand(operand)
            own = [name] if name else self._names(value)
            if len(made) != len(own):
                made = self._unknown("an expression", made) * len(own)
            found.update(zip(own, made))
        return found

    def _names(self, value: Any) -> list[str]:
        query = self._narrowed(value).lazy().select(value)
        return list(query.collect_schema() if hasattr(query, "collect_schema") else query.schema)


def summed_up(name: str, column: Column) -> Lineage:
    """Values that are computed from many rows belong to none of them."""
    lineage = lose(f"{name}()", [Tag(1, (column.lineage,))])
    lost = lineage.lost and lineage.lost._replace(predicted=False)
    return lineage._replace(lost=lost, pending=column.steps)
