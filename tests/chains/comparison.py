"""Run chains plainly and under a recorder, and judge the traced ids by the true ones."""

import random
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from recording import record

from chains.generator import draw_chain, plain_script, traced_script, written_chain
from chains.tables import SCALE, write_tables
from replaudit.provenance.events import Source

EXACT, INFERRED, LOST, WRONG = GRADES = ("exact", "inferred and right", "lost", "wrong")
KEYS = {"g", "k", "x"}


@dataclass(frozen=True)
class Result:
    grade: str
    reason: str
    code: str

    def __str__(self):
        return f"{self.grade}: {self.reason}\n{self.code}\n"


def compare(language, interpreter, seed, count, written=()):
    """The results of `count` chains. One that fails or ends empty in the plain run is replaced.

    They are drawn at random, unless their code is `written`.
    """
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory() as traced, tempfile.TemporaryDirectory() as plain:
        traced, plain = Path(traced), Path(plain)
        ids = write_tables(chance, traced, plain)
        drawn = [written_chain(code, number) for number, code in enumerate(written)] or [
            draw_chain(chance, language, number) for number in range(count * 3 // 2 + 20)
        ]
        (plain / language.script).write_text(plain_script(language, drawn, count))
        done = subprocess.run(
            [interpreter, language.script], cwd=plain, capture_output=True, text=True, check=False
        )
        truths = _reports(done.stdout)
        assert len(truths) == count, done.stderr
        chains = [drawn[number] for number in truths]
        script, ends = traced_script(language, chains)
        (traced / language.script).write_text(script)
        recording = record(traced, language.script, interpreter)
    provenance, shown = recording.provenance, _reports(recording.stdout)
    fits = {ends[p.line]: fit for fit in provenance.fits for p in fit.site if p.line in ends}
    true_ids = _true_ids(provenance, ids)
    results = []
    for chain in chains:
        truth, values = np.divmod(truths[chain.number], SCALE)
        if chain.number not in fits or not np.array_equal(values, shown.get(chain.number)):
            grade, reason = WRONG, "the traced run failed, or gave other values"
        else:
            fit = fits[chain.number]
            sides = zip((fit.outcome, fit.features), truth, strict=True)
            graded = [_grade(provenance.index, true_ids, *side) for side in sides]
            grade, reason = max(graded, key=lambda pair: GRADES.index(pair[0]))
        results.append(Result(grade, reason, chain.traced))
    return results


def _reports(output):
    """The final y and z of each chain that reported them."""
    lines = (line.split()[1:] for line in output.splitlines() if line.startswith("chain "))
    return {int(number): np.array(cells, float).reshape(2, -1) for number, *cells in lines}


def _true_ids(provenance, ids):
    """The true id for each of the trace's ids for a row of the tables."""
    return {
        source.id + row: own
        for source in provenance.trace.all(Source)
        for row, own in enumerate(ids.get(source.name, ()), 1)
    }


def _grade(index, true_ids, lineage, truth):
    """Each strand must name an element's true rows or none, and some strand must name them."""
    named = truth == 0
    # The result of a lookup also names the rows of its keys, which have no true ids here.
    for strand in (s for s in lineage.strands if not s.columns or set(s.columns) - KEYS):
        if len(strand.rows.values) != len(truth):
            return WRONG, f"{len(strand.rows.values)} ids for {len(truth)} rows"
        claimed = np.zeros(len(truth))
        for cells in index.cells(strand):
            np.add.at(claimed, cells.positions, [true_ids.get(row, np.nan) for row in cells.rows])
        if ((claimed != 0) & (claimed != truth)).any():
            kind = "inferred" if strand.inferred else "traced"
            return WRONG, f"{kind} {claimed.tolist()}, true {truth.tolist()}"
        named |= claimed != 0
    if lineage.lost or any(index.untraced(strand).any() for strand in lineage.strands):
        return LOST, lineage.lost.what if lineage.lost else "unknown ids"
    if not named.all():
        return WRONG, "rows have no id, and are not marked as lost"
    return (INFERRED if any(strand.inferred for strand in lineage.strands) else EXACT), ""
