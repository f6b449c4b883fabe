"""Run chains plainly and under a recorder, and judge the traced ids by the true ones."""

import random
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from recording import record

from chains.generator import draw_chain, plain_script, traced_script, written_chain
from chains.tables import SCALE, write_tables
from replaudit.provenance.events import Learn, Source

GRADES = ("exact", "inferred and right", "lost", "wrong")
EXACT, INFERRED, LOST, WRONG = GRADES
KEYS = {"g", "k", "x", "index"}


@dataclass(frozen=True)
class Result:
    grade: str
    reason: str = ""
    code: str = ""

    def __str__(self):
        return f"{self.grade}: {self.reason}\n{self.code}\n"


def compare(language, interpreter, seed, count, written=(), allowance=None):
    """The results of `count` chains. One that fails or ends empty in the plain run is replaced.

    They are drawn at random, unless their code is `written`.
    """
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory() as traced, tempfile.TemporaryDirectory() as plain:
        traced, plain = Path(traced), Path(plain)
        ids = write_tables(chance, language.tables, traced, plain)
        drawn = [written_chain(code, number) for number, code in enumerate(written)] or [
            draw_chain(chance, language, number) for number in range(count * 3 // 2 + 20)
        ]
        (plain / language.script).write_text(plain_script(language, drawn, count))
        done = subprocess.run(
            [interpreter, language.script], cwd=plain, capture_output=True, text=True, check=False
        )
        truths = _reports(done.stdout)
        assert len(truths) == count, done.stderr
        script, ends = traced_script(language, [drawn[number] for number in truths])
        (traced / language.script).write_text(script)
        recording = record(traced, language.script, interpreter, allowance=allowance)
        results = _results(recording, ends, ids, truths)
    return [replace(result, code=drawn[number].traced) for number, result in results.items()]


def _results(recording, ends, ids, truths):
    provenance, shown = recording.provenance, _reports(recording.stdout)
    fits = {ends[p.line]: fit for fit in provenance.fits for p in fit.site if p.line in ends}
    true_ids = _true_ids(provenance, ids)
    results = {}
    for number in ends.values():
        truth, values = np.divmod(truths[number], SCALE)
        if number not in fits or not np.array_equal(values, shown.get(number)):
            results[number] = Result(WRONG, "the traced run failed, or gave other values")
            continue
        sides = zip(fits[number].lineages, truth, "yz", strict=True)
        graded = [_grade(provenance, true_ids, *side) for side in sides]
        results[number] = max(graded, key=lambda result: GRADES.index(result.grade))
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


def _grade(provenance, true_ids, lineage, truth, side):
    """Each strand must name an element's true rows or none, and some strand must name them.

    One that also holds a key may name the row whose key picked the true one.
    """
    index, named = provenance.index, truth == 0
    claims = []
    # The result of a lookup also names the rows of its keys, which have no true ids here.
    for strand in (s for s in lineage.strands if not s.columns or set(s.columns) - KEYS):
        if len(strand.rows.values) != len(truth):
            return Result(WRONG, f"{len(strand.rows.values)} ids for {len(truth)} rows")
        claimed = np.zeros(len(truth))
        for cells in index.cells(strand):
            np.add.at(claimed, cells.positions, [true_ids.get(row, np.nan) for row in cells.rows])
        claims.append((strand, claimed))
        named |= claimed == truth

    def wrong(reason, elements):
        at = np.flatnonzero(elements)
        return Result(WRONG, f"{reason}: {len(at)} of {side}, at {at[:9] + 1}")

    off = np.zeros(len(truth), bool)
    for strand, claimed in claims:
        is_keyed = not KEYS.isdisjoint(strand.columns)
        off |= (claimed != 0) & (claimed != truth) & ~(named & is_keyed)
    inferred = any(strand.inferred for strand in lineage.strands)
    if off.any():
        return wrong(f"other rows were {'inferred' if inferred else 'traced'}", off)
    if lineage.lost or any(index.untraced(strand).any() for strand in lineage.strands):
        return Result(LOST, lineage.lost.what if lineage.lost else "unknown ids")
    if named.all():
        return Result(INFERRED if inferred else EXACT)
    steps = (provenance.trace.get(Learn, number) for number in lineage.learned)
    if any(step and step.kind == "unknown" for step in steps):
        return Result(LOST, "read from rows that are not known")
    return wrong("rows have no id, and are not marked as lost", ~named)
