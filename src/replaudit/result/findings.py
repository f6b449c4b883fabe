"""Faults, and the second runs that test them."""

from typing import Literal

from msgspec import Struct

from replaudit.result.remarks import Remark
from replaudit.result.rows import Band

Severity = Literal["error", "warning", "note"]
Evidence = Literal["traced", "inferred", "static"]


class Excerpt(Struct, frozen=True, kw_only=True):
    """Some lines of the study's code, the first of them numbered `start`."""

    file: str
    start: int
    lines: tuple[str, ...]
    marked: tuple[int, ...]


class Estimate(Struct, frozen=True, kw_only=True):
    """One model's score, or one coefficient's spread. `low` to `high` is a 95% interval."""

    name: str
    reported: float
    corrected: float
    low: float
    high: float


class Recheck(Struct, frozen=True, kw_only=True):
    """What a finding's number should have been, or else the `reason` why no number is given.

    `measure` names the number, as in "AUC". The four figures repeat the first of the `estimates`.
    `ranking` is a sentence on the order of the models, where several are compared.
    """

    reported: float | None = None
    corrected: float | None = None
    low: float | None = None
    high: float | None = None
    measure: str = ""
    method: str = ""
    reason: str | None = None
    estimates: tuple[Estimate, ...] = ()
    ranking: str | None = None
    ranking_changes: bool | None = None


class Blind(Struct, frozen=True, kw_only=True):
    """A score's blind rerun: some scored rows had their outcomes `shuffled`, and it ran again.

    Of the predictions that could be `compared`, so many `changed`. `reason` says why nothing is
    shown, if so.
    """

    outcome: Literal["unchanged", "changed", "undecided"]
    shuffled: int = 0
    compared: int = 0
    changed: int = 0
    reason: str | None = None


class Finding(Struct, frozen=True, kw_only=True):
    """One fault. `path` holds the ids of the graph nodes that lead to it.

    `reason_given` is the reason that `replaudit.toml` gives for letting it stand. `accepted`
    repeats it if the auditor agreed, which leaves the finding out of the verdict.

    `table` is the label of the paper's table that it is about. `subject` is whatever else it is
    about besides its line, such as a shipped file or a sentence of the paper. `rests_on_paper`
    says that another paper could change it, `difference` that reported numbers are not those of
    the rerun, and `needs_whole_run` that any script of the study may bear on it.
    `by_experiment` says that only its `blind` rerun shows it.
    """

    rule: str
    severity: Severity
    evidence: Evidence
    file: str
    line: int | None
    page: int | None = None
    cell: int | None = None
    accepted: str | None = None
    reason_given: str | None = None
    message: str
    mend: str
    table: str | None = None
    subject: str | None = None
    rests_on_paper: bool = False
    difference: bool = False
    needs_whole_run: bool = False
    by_experiment: bool = False
    related: tuple[Remark, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()
    picture: tuple[Band, ...] = ()
    path: tuple[str, ...] = ()
    recheck: Recheck | None = None
    blind: Blind | None = None
