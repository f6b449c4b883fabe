"""The data of the chains: coarse tables with missing values and look-alike rows.

The traced run gets them as they are. For the plain run, each cell of y and z also carries its row's
id, as a multiple of `SCALE`. Ids are random, so a sum of them tells which rows were added up.
"""

from typing import NamedTuple

SCALE = 10_000
PAIRS = 6
RARE = 9.5
_VALUES = (1.125, 2.125, 3.125)


class Shape(NamedTuple):
    """The first table's range of sizes, the values of g, and its count of late, rare rows."""

    rows: tuple[int, int]
    groups: tuple[str, ...]
    rare: int = 0


SHORT = Shape((10, 20), tuple("abc"))
LONG = Shape((120, 160), (*"abc", *(f"g{number}" for number in range(42))), rare=2)


def write_tables(chance, shape, traced, plain):
    """Write both versions of each table, and return each file's ids in the order of its rows."""
    unused = chance.sample(range(1, 100_000), 1000)
    ids = {}
    for pair in range(PAIRS):
        for name, size in ((f"d{pair}.csv", chance.randint(*shape.rows)), (f"e{pair}.csv", 6)):
            rows = _rows(chance, size, shape.groups, _VALUES[: 2 + pair % 2], distinct=pair == 0)
            for at in chance.sample(range(size // 2, size - 2), shape.rare * name.startswith("d")):
                rows[at] = (*rows[at][:2], RARE, *rows[at][3:])
            ids[name] = [unused.pop() for _ in rows]
            _write(traced / name, rows, [0] * size)
            _write(plain / name, rows, ids[name])
    return ids


def _rows(chance, size, groups, values, distinct):
    rows = []
    while len(rows) < size:
        x = round(chance.uniform(0, 3), 4) if distinct else chance.choice((0.5, 1.5, 2.5))
        x = "NA" if chance.random() < 0.15 else x
        row = (chance.choice(groups), chance.randint(1, 3), x, *chance.choices(values, k=2))
        rows.append(chance.choice(rows) if rows and not distinct and chance.random() < 0.3 else row)
    return rows


def _write(path, rows, ids):
    lines = [
        f"{g},{k},{x},{y + SCALE * own},{z + SCALE * own}\n"
        for (g, k, x, y, z), own in zip(rows, ids, strict=True)
    ]
    path.write_text("".join(["g,k,x,y,z\n", *lines]))
