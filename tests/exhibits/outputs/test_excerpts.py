import io

import pytest

from replaudit.exhibits.outputs import excerpts, printed_text
from replaudit.exhibits.outputs.excerpts import excerpt

TABLE = "        a      b\nrain 0.83   0.71\n    (0.11) (0.12)\nsoil 0.64   0.59\n"


def chatter(count):
    return "".join(f"{k} {k / 7:.4f} {-k / 9:.4f}\n" for k in range(count))


@pytest.fixture
def small_limits(monkeypatch):
    for module in (excerpts, printed_text):
        monkeypatch.setattr(module, "MOST_PRINTED_BYTES", 2**15)
    monkeypatch.setattr(excerpts, "_LAST_LINES", 200)


@pytest.mark.parametrize("log", ["", "a 1", "a 1\r\nb 2\rc 3\n\n", chatter(1000)], ids=range(4))
def test_a_short_log_is_read_whole(log):
    part = excerpt(io.BytesIO(log.encode()))
    assert (part.text, part.left_out) == (log, 0)


def test_lines_keep_their_places_in_the_log(small_limits):
    log = f"{chatter(5000)}{TABLE}{chatter(5000)}".encode()
    part, lines = excerpt(io.BytesIO(log)), log.splitlines(keepends=True)
    kept = [
        each for each in zip(part.lines, part.numbers, part.ends, strict=True) if each[0].strip()
    ]
    assert len(kept) == len(lines) - part.left_out < 500
    assert all(lines[n - 1] == line and log[:end].endswith(line) for line, n, end in kept)
    assert TABLE in part.text


def test_a_table_between_two_long_loops_is_found(small_limits, read):
    sections = read("a.log", f"{chatter(5000)}\nResults:\n{TABLE}\nAgain:\n{chatter(5000)}")
    (table,) = (each for each in sections if "rain" in each.sheet.rows)
    assert table.sheet.values[0].tolist() == [[0.83, 0.11], [0.71, 0.12]]
    assert (table.lines, table.partial) == ([5004, 5006], True)


def test_lines_that_never_repeat_are_read_from_the_end(small_limits):
    words = (str(k).translate(str.maketrans("0123456789", "abcdfghijk")) for k in range(20_000))
    log = "".join(f"{word} 1.5\n" for word in words)
    part = excerpt(io.BytesIO(log.encode()))
    assert log.endswith(part.text)
    assert 2**15 - 10 < len(part.text) <= 2**15
