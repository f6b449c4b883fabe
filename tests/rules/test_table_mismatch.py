import itertools

from auditing import DATA

OPENING = r"\documentclass{article}\begin{document}\begin{abstract}Orchards.\end{abstract}"


def paper(*tables):
    floats = (
        f"\\begin{{table}}\\caption{{{caption}}}\\begin{{tabular}}{{lccc}}\n{rows}\n"
        "\\end{tabular}\\end{table}"
        for caption, rows in tables
    )
    return "\n".join([OPENING, r"\section{Introduction}", *floats, r"\end{document}"])


def test_rows_that_are_brought_in_meet_their_own_places_in_the_rewritten_file(study):
    rows = "Rain & 0.00 & 0.00 & {} \\\\ {}\n & (0.00) & (0.00) & (0.04) \\\\\n"
    rows += "Slope & 0.00 & 0.00 & 0.17"
    files = {
        "1_sketch.py": "import random\nprint(random.random())\nprint(undefined)",
        "2_tables.py": f"""
            for name, value in (("a", "0.25"), ("b", "0.31")):
                with open(name + ".tex", "w") as out:  #> output-differs warning
                    out.write({rows!r}.format(value, ""))
        """,
        "a.tex": rows.format("0.25", ""),
        "b.tex": rows.format("0.25", "#> table-mismatch error"),
        "paper.tex": paper(("Deciles", " & Low & Mid & Top \\\\\n\\input{b}\\\\\n\\input{a}")),
    }
    audit = study(files, whole=False, entries=["1_sketch.py", "2_tables.py"])
    assert [(table.status, table.matched) for table in audit.tables] == [("differs", 17)]
    assert "has 0.25, and the rerun's b.tex gives 0.31." in audit.findings[0].message
    assert (audit.findings[0].table, audit.findings[0].rests_on_paper) == ("Table 1", True)


def test_values_of_single_rows_stay_out_of_the_report(study, tmp_path):
    plots = list(itertools.islice(DATA["plots.csv"](), 8))
    script = """
        import pandas as pd
        d = pd.read_csv("plots.csv")
        d.head(4)[["rain", "slope", "crop"]].set_axis(["a", "b", "c"], axis=1).to_csv("first.csv")
        print(d.iloc[4:8][["rain", "slope", "crop"]])
        d.groupby("soil")[["rain", "slope", "crop"]].mean().to_csv("soils.csv")
    """

    def listed(some, slip):
        rows = [f"Plot & {p['rain']:.1f} & {p['slope']:.1f} & {p['crop']:.1f} \\\\" for p in some]
        rows[1] = rows[1].replace(f"{some[1]['crop']:.1f}", slip) + " #> table-mismatch error"
        return "\n".join([" & Rain & Slope & Crop \\\\", *rows])

    means = []
    for soil in ("clay", "loam", "sand"):
        own = [plot for plot in DATA["plots.csv"]() if plot["soil"] == soil]
        means.append([sum(p[name] for p in own) / len(own) for name in ("rain", "slope", "crop")])
    by_soil = "\n".join("Soil & {:.2f} & {:.2f} & {:.2f} \\\\".format(*row) for row in means)
    tables = (
        ("Model plots", listed(plots[:4], "99.1")),
        ("More model plots", listed(plots[4:], "98.2")),
        ("Soils", f" & Rain & Slope & Crop \\\\\n{by_soil}"),
    )
    audit = study({"study.py": script, "paper.tex": paper(*tables)}, whole=False)
    values = [
        [match.value for row in table.rows for cell in row for match in cell.matches]
        for table in audit.tables
    ]
    assert values[0] == values[1] == [None] * 12
    assert [round(value, 6) for value in values[2]] == [round(v, 6) for row in means for v in row]
    shared = "".join(f.read_text("utf-8") for f in (tmp_path / "out").glob("*.*"))
    assert not any(f" {plots[k]['crop']}" in shared for k in (1, 5))
