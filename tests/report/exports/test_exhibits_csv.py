import csv

from results import audit

from replaudit.report.exports import exhibits_csv
from replaudit.result.figures import CodeLine, Figure, FigurePart


def test_each_picture_of_a_figure_has_a_row():
    saved = FigurePart(
        status="identical",
        output="out/a.png",
        writer=CodeLine(file="tools.R", line=2),
        caller=CodeLine(file="plots.R", line=9),
    )
    parts = (saved, FigurePart(status="no-code", file="map.pdf"))
    figures = (
        Figure(label="Figure 1", caption="=Yield", file="paper.tex", line=4, parts=parts),
        Figure(label="Figure 2", file="paper.pdf", page=3),
    )
    rows = list(
        csv.DictReader(exhibits_csv.render(audit(figures=figures)).lstrip("\ufeff").splitlines())
    )
    columns = ("exhibit", "script", "line", "output", "status", "paper")
    assert [tuple(row[name] for name in columns) for row in rows] == [
        ("Figure 1", "plots.R", "9", "out/a.png", "written again, identical", "paper.tex:4"),
        ("Figure 1", "", "", "map.pdf", "no code found", "paper.tex:4"),
        ("Figure 2", "", "", "", "no code found", "paper.pdf, page 3"),
    ]
    assert rows[0]["caption"] == "'=Yield"
