"""Join a saved audit to a new analysis of its rerun.

The data's values and the capsules were deleted when the audit ended, and another release may have
recorded the trace. So the new analysis decides only what rests on the paper, and the rest stands.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from replaudit.languages.registry import SAVED_OBJECTS
from replaudit.pipeline import accounts, study_settings
from replaudit.pipeline.assembly import Analysis, cited
from replaudit.pipeline.reopening import CannotReopen
from replaudit.privacy import key
from replaudit.privacy.withholding import withhold_again
from replaudit.provenance.graph import pruned
from replaudit.report import wording
from replaudit.result import Audit, Finding, Graph, Node, Remark, Table
from replaudit.rules.registry import gravest_first

_NO_RETRY = Remark(
    message="Whether the paper's numbers come out under the package versions of the study's own "
    "time. This paper was compared after the rerun, so only a new audit can try that."
)
_NOT_WHOLE = Remark(
    message="This release finds code that did not run, or rows that were lost, where the one that "
    "saved the audit found none. So the comparison is incomplete. Audit the study again.",
    about="paper",
)


def carried_over(earlier: Audit, analysis: Analysis) -> Audit:
    case = analysis.case
    fresh = withhold_again(
        analysis.audit, earlier, case.exhibits.outputs, case.survey, key.load(analysis.folder)
    )
    if earlier.papers and (unopened := next(_newly_unopened(earlier, fresh), None)):
        raise CannotReopen(
            f"{unopened} Name an interpreter that opens it with --rscript or --python."
        )
    fresh = _renumbered(fresh, _same_nodes(earlier.graph, fresh.graph))
    found = _findings(earlier.findings, _without_withdrawn(fresh.findings, earlier))
    limits = _remarks(earlier.not_checked, fresh.not_checked)
    known = {finding.message for finding in earlier.findings}
    if any(
        finding.difference and finding.rests_on_paper and finding.message not in known
        for finding in found
    ):
        limits = (_NO_RETRY, *(each for each in limits if each != _NO_RETRY))
    # A run that is not whole excuses the paper's numbers, so some gap has to say that it is not.
    seemed_whole = accounts.is_whole(earlier.runs, [g for g in earlier.gaps if g.about != "paper"])
    excused = seemed_whole and not case.whole and (fresh.papers or earlier.gaps)
    audit = replace(
        earlier,
        findings=found,
        papers=fresh.papers,
        tables=fresh.tables,
        text_results=fresh.text_results,
        figures=fresh.figures,
        checklist=earlier.checklist or fresh.checklist,
        gaps=_remarks(earlier.gaps, (*fresh.gaps, _NOT_WHOLE) if excused else fresh.gaps),
        not_checked=limits,
        graph=_joined(earlier.graph, fresh.graph, {*cited(found, fresh.tables)}),
    )
    return study_settings.with_reasons(audit, case.settings)


def _newly_unopened(earlier: Audit, fresh: Audit) -> Iterator[str]:
    """Without the study's own packages, a saved object that a table rested on may not open."""
    known = {remark.file for remark in earlier.not_checked}
    for remark in fresh.not_checked:
        if remark.file not in known and Path(remark.file or "").suffix.lower() in SAVED_OBJECTS:
            yield remark.message


def _without_withdrawn(fresh: Sequence[Finding], earlier: Audit) -> list[Finding]:
    """The trace still accuses a score that a blind rerun cleared."""
    cleared = {
        (score.file, score.line)
        for score in earlier.scores
        if score.rows_in_fit and score.blind and score.blind.outcome == "unchanged"
    }
    cleared -= {(finding.file, finding.line) for finding in earlier.findings}
    return [finding for finding in fresh if (finding.file, finding.line) not in cleared]


def _findings(earlier: Sequence[Finding], fresh: Sequence[Finding]) -> tuple[Finding, ...]:
    """A place where the paper had or has a say is judged afresh, and keeps its recheck."""

    def spot(finding: Finding) -> tuple[str, str, int | None]:
        return finding.rule, finding.file, finding.line

    def with_recheck(finding: Finding) -> Finding:
        twins = [each for each in earlier if spot(each) == spot(finding)]
        twins = [each for each in twins if each.path == finding.path or len(twins) == 1]
        return (
            replace(finding, recheck=twins[0].recheck, blind=twins[0].blind) if twins else finding
        )

    reopened = {spot(finding) for finding in (*earlier, *fresh) if finding.rests_on_paper}
    # One finding serves all scores of the same rows. Without its claim, another score may lead.
    claimed = [(each.rule, each.picture) for each in earlier if each.rests_on_paper]
    moved = {spot(each) for each in fresh if (each.rule, each.picture) in claimed}
    reopened |= moved - set(map(spot, earlier))
    standing = (each for each in earlier if spot(each) not in reopened)
    judged = (with_recheck(each) for each in fresh if spot(each) in reopened)
    return tuple(sorted((*standing, *judged), key=gravest_first))


def _remarks(earlier: Sequence[Remark], fresh: Sequence[Remark]) -> tuple[Remark, ...]:
    def as_read(remarks: Sequence[Remark]) -> list[tuple[str, bool]]:
        return [(wording.placed(each), each.unread) for each in remarks if each.about == "paper"]

    ours = [remark for remark in fresh if remark.about == "paper"]
    if as_read(ours) == as_read(earlier):
        return tuple(earlier)
    return (*ours, *(remark for remark in earlier if remark.about != "paper"))


def _same_nodes(earlier: Graph, fresh: Graph) -> dict[str, str]:
    """The saved id of each fresh node, or a free one. Another release numbers them otherwise."""

    def step(node: Node) -> tuple[object, ...]:
        return node.kind, node.label, node.file, node.line

    saved = {node.id: step(node) for node in earlier.nodes}
    ids = {node.id: node.id for node in fresh.nodes if saved.get(node.id) == step(node)}
    taken = {*saved, *(node.id for node in fresh.nodes)}
    free = (name for number in count(1) if (name := f"n{number}") not in taken)
    left: dict[object, list[str]] = {}
    for name in filter(lambda name: name not in ids, saved):
        left.setdefault(saved[name], []).append(name)
    for node in filter(lambda node: node.id not in ids, fresh.nodes):
        if same := left.get(step(node)):
            ids[node.id] = same.pop(0)
        else:
            ids[node.id] = next(free) if node.id in saved else node.id
    return ids


def _renumbered(audit: Audit, ids: Mapping[str, str]) -> Audit:
    """Only the parts that are taken from the fresh audit."""

    def table(each: Table) -> Table:
        rows = tuple(
            tuple(
                replace(
                    cell,
                    matches=tuple(replace(m, node=ids.get(m.node or "")) for m in cell.matches),
                )
                for cell in row
            )
            for row in each.rows
        )
        return replace(each, rows=rows)

    return replace(
        audit,
        findings=tuple(replace(f, path=tuple(ids[n] for n in f.path)) for f in audit.findings),
        tables=tuple(map(table, audit.tables)),
        graph=Graph(
            nodes=tuple(replace(node, id=ids[node.id]) for node in audit.graph.nodes),
            edges=tuple((ids[a], ids[b]) for a, b in audit.graph.edges),
        ),
    )


def _joined(earlier: Graph, fresh: Graph, also: set[str]) -> Graph:
    """The saved graph, with the steps that the paper now leads to in place of those it led to."""
    added = {node.id: node for node in fresh.nodes}
    for node in earlier.nodes:
        added.pop(node.id, None)
    edges = (*earlier.edges, *(edge for edge in fresh.edges if edge[1] in added))
    return pruned((*earlier.nodes, *added.values()), edges, also)
