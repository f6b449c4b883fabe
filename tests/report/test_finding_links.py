from msgspec.structs import replace

from replaudit.report.finding_links import links
from replaudit.report.paper_table import exhibits
from replaudit.result import Match, TableCell


def test_findings_on_digits_and_on_stars_each_have_their_own_numbers(faulty, wide):
    wrong = {"0.1": (), "0.2": ("stars",), "0.3": ("digits", "stars")}
    row = tuple(
        TableCell(text=text, matches=(Match(text=text, status="differs", differs_in=parts),))
        for text, parts in wrong.items()
    )
    digits = replace(faulty.findings[1], rule="table-mismatch", table="Table 2")
    table = replace(wide(), header_rows=0, rows=(row,))
    found = links([digits, replace(digits, subject="stars")], exhibits([table]))
    assert [[number.printed for number in link.numbers] for link in found.values()] == [
        *(["0.1", "0.3"], ["0.2", "0.3"])
    ]
