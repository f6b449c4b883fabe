"""What an audit found. `audit.json` is an `Audit`, and every report is drawn from one."""

from typing import Literal

from msgspec import Struct

FORMAT = 1

Verdict = Literal["clean", "faults", "incomplete"]
Severity = Literal["error", "warning", "note"]
Evidence = Literal["traced", "inferred", "static"]
RunStatus = Literal["ok", "failed", "timeout", "interrupted", "skipped"]
TableStatus = Literal["matched", "close", "differs", "no-source", "inconclusive"]
CellStatus = Literal["matched", "close", "differs", "shipped", "unmatched"]
NodeKind = Literal["source", "table", "file", "draw", "fit", "prediction", "score", "gap"]


class Remark(Struct, frozen=True, kw_only=True):
    """A sentence about a place in the study, or about the study as a whole.

    `about` marks one that depends on the paper or on the study's acceptances, not on the run alone.
    `unread` marks one that tells of a file, or a part of the paper, that could not be read.
    """

    message: str
    file: str | None = None
    line: int | None = None
    page: int | None = None
    cell: int | None = None
    about: Literal["paper", "settings"] | None = None
    unread: bool = False


class Run(Struct, frozen=True, kw_only=True):
    """One script's rerun. `cause` says why it is not `ok`; `log` is relative to the audit.

    `failures` has each cause of failed statements, the first of which gives `cause` and `line`.
    """

    script: str
    language: str
    status: RunStatus
    seconds: float = 0.0
    cause: str | None = None
    line: int | None = None
    log: str | None = None
    failures: tuple[Remark, ...] = ()


class Excerpt(Struct, frozen=True, kw_only=True):
    """Some lines of the study's code, the first of them numbered `start`."""

    file: str
    start: int
    lines: tuple[str, ...]
    marked: tuple[int, ...]


class RowSet(Struct, frozen=True, kw_only=True):
    """Distinct rows of one source.

    `ranges` spells the first of them, as in "1-450, 452, …". `cover` cuts the source into equal
    stretches, and gives the share of each that is in the set.
    """

    source: str
    source_rows: int
    rows: int
    ranges: str
    cover: tuple[float, ...] = ()


class Band(Struct, frozen=True, kw_only=True):
    """One line in a finding's picture: the rows that played a role, such as "fitted on"."""

    role: str
    sets: tuple[RowSet, ...]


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


class Fit(Struct, frozen=True, kw_only=True):
    """One model fitted once. A loop gives many, which share a `node` in the graph."""

    model: str
    file: str
    line: int
    rows: int
    node: str


class Score(Struct, frozen=True, kw_only=True):
    """One score computed once. None stands for what could not be traced.

    Only the first score of each model at a `node` spells out its three row sets. `called_from` is
    the outermost call, for a score inside one of the study's functions. `rows_untraced` were
    predicted in passes that were not traced, and are not among the `rows`.
    """

    metric: str
    value: float | None
    file: str
    line: int
    rows: int
    rows_in_fit: int | None
    aligned: bool | None
    evidence: Evidence
    node: str
    called_from: str | None = None
    fits: tuple[Fit, ...] = ()
    fitted: tuple[RowSet, ...] = ()
    scored: tuple[RowSet, ...] = ()
    labels: tuple[RowSet, ...] = ()
    blind: Blind | None = None
    rows_untraced: int = 0


class Loop(Struct, frozen=True, kw_only=True):
    """A loop that fits, predicts or scores, and was not traced in every pass.

    `passes` and `traced` add up the `runs` of the loop in which that was so. It is not `alike` if
    only some of the traced passes scored fitted rows, or the labels of other rows.
    """

    file: str
    line: int
    runs: int
    passes: int
    traced: int
    alike: bool = True


class Match(Struct, frozen=True, kw_only=True):
    """One number of a paper's table, traced back: output, line, model, data.

    `value` is the output's. `shipped` means that only a file which the rerun did not write has the
    number. `note` says how the two were reconciled, or how they differ. `in_output` says that
    `file` and `line` are a place in the output itself, as no code is known to have written it.
    """

    text: str
    status: CellStatus
    value: float | None = None
    output: str | None = None
    file: str | None = None
    line: int | None = None
    model: str | None = None
    data: str | None = None
    node: str | None = None
    note: str | None = None
    in_output: bool = False


class TableCell(Struct, frozen=True, kw_only=True, omit_defaults=True):
    text: str = ""
    span: int = 1
    heading: bool = False
    matches: tuple[Match, ...] = ()


class Table(Struct, frozen=True, kw_only=True):
    """A table of the paper. `cells` counts its numbers, and `matched` those with an equal source.

    `reproduced` says that the sources are the rerun's, and not shipped files. `reason` explains
    any status but `matched`.
    """

    label: str
    caption: str
    file: str
    line: int | None = None
    page: int | None = None
    status: TableStatus
    cells: int
    matched: int
    reproduced: bool
    sources: tuple[str, ...] = ()
    reason: str | None = None
    notes: str = ""
    header_rows: int = 0
    rows: tuple[tuple[TableCell, ...], ...] = ()


class Node(Struct, frozen=True, kw_only=True):
    """A step in the provenance graph. All passes of a loop fold into one, counted in `times`."""

    id: str
    kind: NodeKind
    label: str
    file: str | None = None
    line: int | None = None
    rows: int | None = None
    times: int = 1


class Graph(Struct, frozen=True, kw_only=True):
    """The folded provenance graph, which has no cycle. Edges run from input to result."""

    nodes: tuple[Node, ...] = ()
    edges: tuple[tuple[str, str], ...] = ()


class Environment(Struct, frozen=True, kw_only=True):
    """An interpreter that ran the study, and the versions of the packages that it loaded."""

    language: str
    version: str
    packages: dict[str, str] = {}


class Audit(Struct, frozen=True, kw_only=True):
    """A whole audit. Findings come gravest first. An `interrupted` one was stopped by its user."""

    format: int = FORMAT
    version: str
    study: str
    date: str
    sandboxed: bool
    verdict: Verdict
    interrupted: bool = False
    runs: tuple[Run, ...] = ()
    findings: tuple[Finding, ...] = ()
    fits: tuple[Fit, ...] = ()
    scores: tuple[Score, ...] = ()
    loops: tuple[Loop, ...] = ()
    papers: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()
    gaps: tuple[Remark, ...] = ()
    not_checked: tuple[Remark, ...] = ()
    interventions: tuple[Remark, ...] = ()
    environments: tuple[Environment, ...] = ()
    graph: Graph = Graph()
