"""The data of the chains: coarse tables with missing values and look-alike rows.

The traced run gets them as they are. For the plain run, each cell of y and z also carries its row's
id, as a multiple of `SCALE`. Ids are random, so a sum of them tells which rows were added up.
"""

SCALE = 10_000
PAIRS = 6
_VALUES = (1.125, 2.125, 3.125)


def write_tables(chance, traced, plain):
    """Write both versions of each table, and return each file's ids in the order of its rows."""
    unused = chance.sample(range(1, 100_000), 1000)
    ids = {}
    for pair in range(PAIRS):
        for name, size in ((f"d{pair}.csv", chance.randint(10, 20)), (f"e{pair}.csv", 6)):
            rows = _rows(chance, size, values=_VALUES[: 2 + pair % 2], distinct=pair == 0)
            ids[name] = [unused.pop() for _ in rows]
            _write(traced / name, rows, [0] * size)
            _write(plain / name, rows, ids[name])
    return ids


def _rows(chance, size, values, distinct):
    rows = []
    while len(rows) < size:
        x = round(chance.uniform(0, 3), 4) if distinct else chance.choice((0.5, 1.5, 2.5))
        x = "NA" if chance.random() < 0.15 else x
        row = (chance.choice("abc"), chance.randint(1, 3), x, *chance.choices(values, k=2))
        rows.append(chance.choice(rows) if rows and not distinct and chance.random() < 0.3 else row)
    return rows


def _write(path, rows, ids):
    lines = [
        f"{g},{k},{x},{y + SCALE * own},{z + SCALE * own}\n"
        for (g, k, x, y, z), own in zip(rows, ids, strict=True)
    ]
    path.write_text("".join(["g,k,x,y,z\n", *lines]))
