"""One object that holds numbers: a model's summary, a metric's scores, printed text or a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from replaudit.exhibits.sheet import Sheet
from replaudit.provenance.events import ErrorKind, Place

# The name of the section that holds the numbers outside a text's tables.
TEXT = "text"

Kind = Literal["model", "scores", "printed", "file"]

# A `model` has these columns and a row for each term. Below the terms, in the first column as in a
# paper, stand those of the statistics that it has.
MODEL_COLUMNS = ("estimate", "standard error", "statistic", "p-value", "lower", "upper")
STATISTICS = (
    *("observations", "r2", "adjusted r2", "pseudo r2", "log likelihood", "aic", "bic"),
    *("deviance", "null deviance", "residual standard error", "f statistic", "residual df"),
    *("model df", "within r2"),
)


@dataclass(frozen=True)
class Origin:
    """The line that made some numbers, and the `fit`, `score` or `write` event behind them.

    A score's `turn` finds it again in another run.
    """

    place: Place | None = None
    event: int | None = None
    turn: tuple[int, ...] = ()


@dataclass(frozen=True)
class Method:
    """How a model's standard errors came about, and whether its fit is weighted. None is unknown.

    `clusters` names what they are clustered by, if that is known. `later` is the line that worked
    them out, if they are not the fit's own.
    """

    errors: ErrorKind | None = None
    clusters: tuple[str, ...] = ()
    weighted: bool | None = None
    later: Place | None = None


@dataclass(frozen=True, eq=False)
class Output:
    """`name` reads in a sentence: "results/main.csv", "the glm at fit.R:3".

    `path` is the file that holds it, relative to the study, and `section` tells a file's outputs
    apart. `shipped` means as found in the folder, and not as the rerun made it. `run` is the number
    of the script that made it. Where rows differ in origin, `origins` has each row's, and `lines`
    has each row's line in `path`. `abridged` says that dots stand for columns left unprinted,
    and `partial` that only an excerpt of its file was read. A fit gives one `model` for each
    set of standard errors. These share their `origin`, and differ in their `method`.
    """

    name: str
    kind: Kind
    sheet: Sheet
    shipped: bool = False
    path: str | None = None
    section: str = ""
    run: int | None = None
    origin: Origin = Origin()
    origins: Sequence[Origin] = ()
    lines: Sequence[int] = ()
    abridged: bool = False
    partial: bool = False
    method: Method = Method()

    @property
    def is_text(self) -> bool:
        """Whether its rows are lines of running text, which have nothing to do with each other."""
        return self.section.rpartition(", ")[2] == TEXT

    def origin_of(self, row: int) -> Origin:
        return self.origins[row] if self.origins else self.origin
