"""How often table matching finds edited cells, and how often it accepts an invented table.

Run as `python benchmarks/matching.py`. Everything is seeded.
"""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from replaudit.exhibits.document import Table
from replaudit.exhibits.layout import grid
from replaudit.exhibits.matching.output_index import OutputIndex
from replaudit.exhibits.matching.tables import Outputs, compare
from replaudit.exhibits.outputs.output import MODEL_COLUMNS, Output
from replaudit.exhibits.paper.reading import read_document
from replaudit.exhibits.sheet import Sheet

STATISTICS = {"observations": "Observations", "log likelihood": "Log likelihood", "aic": "AIC"}


def word(rng):
    return "".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), 7))


def model_family(rng):
    """Nested models on one data set, whose estimates resemble each other."""
    terms = [word(rng) for _ in range(rng.integers(4, 10))]
    base, errors = rng.normal(0, 0.8, len(terms)), rng.uniform(0.02, 0.4, len(terms))
    rows = rng.integers(200, 5000)
    for size in np.sort(rng.integers(3, len(terms) + 1, rng.integers(2, 5))):
        estimate = base[:size] + rng.normal(0, 0.3, size) * errors[:size]
        error = errors[:size] * rng.uniform(0.9, 1.2, size)
        values = np.full((size + 3, len(MODEL_COLUMNS), 1), np.nan)
        values[:size, :, 0] = np.column_stack([
            estimate, error, estimate / error, rng.beta(0.4, 1, size),
            estimate - 1.96 * error, estimate + 1.96 * error,
        ])  # fmt: skip
        likelihood = -rng.uniform(0.3, 0.6) * rows
        values[size:, 0, 0] = rows - rng.integers(0, 30), likelihood, 2 * (size - likelihood)
        yield Output("model", "model", Sheet(values, [*terms[:size], *STATISTICS], MODEL_COLUMNS))


def results_file(rng):
    height, width = rng.integers(4, 16), rng.integers(3, 7)
    scores = rng.uniform(0.55, 0.95, (height, width, 1))
    means = rng.lognormal(1, 1.5, (height, 1, 1)) * rng.uniform(0.7, 1.3, scores.shape)
    labels = [[word(rng) for _ in range(size)] for size in (height, width)]
    return Output("results", "file", Sheet(scores if rng.random() < 0.5 else means, *labels))


def long_file(rng, rows):
    """Small probabilities with no identifier, among which most short decimals can be found."""
    values = rng.beta(0.4, 25, (rows, 4, 1))
    values[:, 3] = rng.beta(0.4, 1.2, (rows, 1))
    return Output("probabilities", "file", Sheet(values, [""] * rows, list("abcd")))


def make_outputs(rng, numbers):
    """Half of the numbers are in long files, a quarter in models and a quarter in short files."""
    families, files, long = [], [], []
    for made, make, share in (
        (families, lambda: list(model_family(rng)), 0.25),
        (files, lambda: [results_file(rng)], 0.25),
        (long, lambda: [long_file(rng, int(rng.choice([700, 3000, 10000])))], 0.5),
    ):
        count = 0
        while count < share * numbers:
            made.append(make())
            count += sum(np.isfinite(output.sheet.values).sum() for output in made[-1])
    outputs = [output for group in (*families, *files, *long) for output in group]
    return families, [group[0] for group in files], outputs


def regression_table(rng, family):
    digits, terms = rng.integers(2, 4), family[-1].sheet.rows[:-3]
    rows = [["", *(f"({k})" for k in range(1, len(family) + 1))]]
    for term in rng.permutation(len(terms)) if rng.random() < 0.5 else range(len(terms)):
        entries = [
            m.sheet.values[term, :2, 0] if term < len(m.sheet.rows) - 3 else None for m in family
        ]
        label = terms[term] if rng.random() < 0.3 else word(rng)
        rows.append([label, *("" if e is None else f"{e[0]:.{digits}f}" for e in entries)])
        rows.append(["", *("" if e is None else f"({e[1]:.{digits}f})" for e in entries)])
    for k, label in enumerate(STATISTICS.values()):
        rows.append(
            [label, *(f"{m.sheet.values[k - 3, 0, 0]:.{digits * bool(k)}f}" for m in family)]
        )
    return rows


def results_table(rng, output):
    values, digits = output.sheet.values[:, :, 0], rng.integers(2, 4)
    if values.max() < 1 and rng.random() < 0.3:
        values, digits = values * 100, 1
    values = values.T if rng.random() < 0.3 else values
    values = rng.permutation(values) if rng.random() < 0.5 else values
    header = ["", *(word(rng) for _ in values[0])]
    return [header, *([word(rng), *(f"{v:.{digits}f}" for v in row)] for row in values)]


def true_table(rng, families, files):
    if rng.random() < 0.5:
        return regression_table(rng, families[rng.integers(len(families))])
    return results_table(rng, files[rng.integers(len(files))])


def invented_table(rng):
    kind = rng.integers(3)
    if kind == 0:
        return regression_table(rng, list(model_family(rng)))
    return results_table(
        rng, results_file(rng) if kind == 1 else long_file(rng, rng.integers(5, 25))
    )


def edit(rng, rows):
    """Change one to three numbers, by a digit, by a fifth or in sign. Returns their places."""
    places = [
        (y, x) for y, row in enumerate(rows) for x, text in enumerate(row) if y and x and text
    ]
    chosen = [places[k] for k in rng.choice(len(places), rng.integers(1, 4), replace=False)]
    for y, x in chosen:
        text = rows[y][x].strip("()")
        digits, value = len(text.partition(".")[2]), float(text)
        unit, kind = 10.0**-digits, rng.integers(3)
        if kind == 0 and value and not rows[y][x].startswith("("):
            value = -value
        else:
            value += unit * rng.integers(1, 10) + (kind == 1) * abs(value) / 5
        rows[y][x] = rows[y][x].replace(text, f"{value:.{digits}f}")
    return chosen


def sibling(rng, family):
    """The same models on a few rows less, as in a check of robustness."""
    for model in family:
        values = model.sheet.values.copy()
        values[:-3, 0] += rng.normal(0, 0.15, (len(values) - 3, 1)) * values[:-3, 1]
        values[:-3, 1] *= rng.uniform(1, 1.04)
        values[-3:, 0] *= rng.choice([1, 0.97]) * np.array([[1], [1.002], [1.002]])
        yield replace(model, sheet=replace(model.sheet, values=values))


def pooled(outputs):
    return Outputs(OutputIndex(outputs), OutputIndex([]), True, lambda output, row: False, False)


def judged(rows, outputs):
    comparison = compare(Table("Table 1", "", grid(rows), "paper"), outputs)
    places = [(y, x) for y, x, _ in comparison.exhibit.sheet.origins.values()]
    return comparison.status, {
        p: j.status for p, j in zip(places, comparison.judgements, strict=True)
    }


def accuracy(seed, numbers, tables):
    rng = np.random.default_rng(seed)
    families, files, outputs = make_outputs(rng, numbers)
    outputs = pooled(outputs)
    partly = replace(outputs, whole=False)
    counts = defaultdict(Counter)
    for _ in range(tables):
        rows = true_table(rng, families, files)
        counts["true tables"][judged(rows, outputs)[0]] += 1
        edited = edit(rng, rows)
        for place, status in judged(rows, outputs)[1].items():
            counts["edits" if place in edited else "unedited"][status] += 1
        cells = judged(rows, partly)[1]
        counts["edits, if some code did not run"].update(cells[place] for place in edited)
        counts["invented tables"][judged(invented_table(rng), outputs)[0]] += 1
    for family in families[:tables]:
        rows = regression_table(rng, list(sibling(rng, family)))
        counts["tables of similar models that did not run"][judged(rows, partly)[0]] += 1
    return counts


def write_paper(path, tables):
    """Sixty pages, with a table on every third."""
    from fpdf import FPDF

    pdf = FPDF()
    pdf.set_font("Helvetica", size=9)
    for page in range(60):
        pdf.add_page()
        if page % 3 == 0:
            pdf.cell(text=f"Table {page // 3 + 1}: Results", new_x="LMARGIN", new_y="NEXT")
            for row in tables[page // 3]:
                for text in row:
                    pdf.cell(170 / len(row), 5, text)
                pdf.ln(5)
            pdf.ln(10)
        pdf.multi_cell(0, 5, "The estimates change little across these models. " * 45)
    pdf.output(path)


def speed(seed, numbers):
    rng = np.random.default_rng(seed)
    families, files, outputs = make_outputs(rng, numbers)
    tables = [true_table(rng, families, files) if k % 5 else invented_table(rng) for k in range(20)]
    with tempfile.TemporaryDirectory() as folder:
        write_paper(Path(folder, "paper.pdf"), tables)
        start = time.perf_counter()
        paper = read_document(Path(folder, "paper.pdf"), Path(folder))
        prepared = pooled(outputs)
        statuses = Counter(compare(table, prepared).status for table in paper.tables)
    return time.perf_counter() - start, statuses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--numbers", type=int, default=500_000)
    parser.add_argument("--tables", type=int, default=300, help="0 measures only the speed")
    args = parser.parse_args()
    for name, counts in accuracy(args.seed, args.numbers, args.tables).items():
        print(f"{name}: {counts.total()}", dict(counts.most_common()))
    for numbers in (args.numbers, 10 * args.numbers):
        seconds, statuses = speed(args.seed, numbers)
        print(f"20 tables against {numbers:,} numbers: {seconds:.1f} s", dict(statuses))


if __name__ == "__main__":
    main()
