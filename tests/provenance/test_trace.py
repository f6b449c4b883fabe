import json

import numpy as np

from replaudit.provenance import vectors
from replaudit.provenance.gaps import gaps
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.trace import pack

SOURCE = {"event": "source", "id": 1, "kind": "file", "name": "a.csv", "key": "k", "rows": 4}


def fit(rows, **outcome):
    outcome["strands"] = [{"rows": rows}] if rows else []
    return {"event": "fit", "id": 9, "file": "s.R", "line": 3, "model": "lm", "outcome": outcome}


def read(folder, lines, integers=(2, 3, 4, 5)):
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    (folder / "1-7.jsonl").write_text(text)
    np.array(integers, "<i4").tofile(folder / "1-7.rows")
    provenance = Provenance.read(folder)
    return provenance, [gap.message for gap in gaps(provenance)]


def test_a_sound_trace_has_no_gap(tmp_path):
    provenance, found = read(tmp_path, [SOURCE, fit([1, 3])])
    [rows] = provenance.describe(provenance.fitted_rows(*provenance.fits))
    assert (rows.source, rows.ranges, found) == ("a.csv", "2-4", [])


def test_a_line_cut_short_is_a_gap_and_the_rest_is_kept(tmp_path):
    provenance, found = read(tmp_path, [SOURCE, fit([0, 4]), '{"event": "sco'])
    assert len(provenance.fits) == 1
    assert found[0].startswith("Part of the trace could not be read")


def test_a_vector_outside_its_file_is_a_gap(tmp_path):
    provenance, found = read(tmp_path, [SOURCE, fit([2, 400])])
    assert provenance.fits == []
    assert "outside its file" in found[0]


def test_ids_that_nothing_owns_are_a_gap(tmp_path):
    _, found = read(tmp_path, [SOURCE, fit([0, 2])], integers=(2, 777))
    assert "does not know where its outcome came from" in found[0]


def test_a_lost_outcome_names_where_it_was_lost(tmp_path):
    _, found = read(tmp_path, [fit(None, lost={"what": "mix()", "file": "s.R", "line": 2})])
    assert found == [
        "The rows of this lm fit are not known: the trace lost its outcome in mix() at s.R:2."
    ]


def test_links_are_not_followed(tmp_path):
    (tmp_path / "elsewhere").write_text(json.dumps(fit(None)))
    (tmp_path / "1-7.jsonl").symlink_to(tmp_path / "elsewhere")
    assert Provenance.read(tmp_path).fits == []


def test_a_run_of_ids_needs_no_store(tmp_path):
    provenance, found = read(tmp_path, [SOURCE, fit([-3, 2])], integers=())
    [rows] = provenance.describe(provenance.fitted_rows(*provenance.fits))
    assert (rows.ranges, found) == ("2-3", [])


def test_a_long_trace_is_packed_and_damage_to_it_is_a_gap(tmp_path):
    padding = {"event": "intervention", "id": 20, "message": "x" * 9 * 2**20}
    read(tmp_path, [SOURCE, fit([1, 3]), padding])
    pack(tmp_path)
    [packed] = tmp_path.glob("*.jsonl*")
    provenance = Provenance.read(tmp_path)
    assert packed.stat().st_size < 2**20
    assert (len(provenance.fitted_rows(*provenance.fits)), gaps(provenance)) == (3, ())
    packed.write_bytes(packed.read_bytes()[:-20])
    assert "could not be read" in gaps(Provenance.read(tmp_path))[0].message


def test_a_large_file_of_vectors_is_read_as_needed_even_once_it_is_gone(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "_MOST_LOADED", 2)
    provenance, _ = read(tmp_path, [SOURCE, fit([1, 3]), fit([2, 3])], integers=(2, 5, 3, 4))
    (tmp_path / "1-7.rows").unlink()
    [only] = provenance.fits
    assert only.outcome.strands[0].rows.values.tolist() == [5, 3, 4]


def test_the_passes_of_a_loop_share_their_names(tmp_path):
    outcome = {"strands": [{"rows": [0, 4], "columns": ["crop", "rain"]}]}
    provenance, _ = read(tmp_path, [fit(None) | {"id": k, "outcome": outcome} for k in (8, 9)])
    first, second = (each.outcome.strands[0].columns for each in provenance.fits)
    assert first == ("crop", "rain")
    assert first is second
