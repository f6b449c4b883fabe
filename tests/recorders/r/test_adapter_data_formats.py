"""Rows pass through the files of other statistical programs."""

from replaudit.provenance.events import Source


def test_statistical_formats_keep_their_rows(run):
    recording = run(
        """
        d <- read.csv("plots.csv")
        haven::write_dta(d, "d.dta"); haven::write_sav(d, "d.sav")
        openxlsx::write.xlsx(d, "d.xlsx")
        m <- lm(crop ~ sun, d[1:150, ])
        error <- function(x) mean((predict(m, x[101:200, ]) - x$crop[101:200])^2)
        error(haven::zap_formats(haven::as_factor(haven::read_dta("d.dta"))))
        error(foreign::read.spss("d.sav", to.data.frame = TRUE))
        error(readxl::read_excel("d.xlsx"))
        """
    )
    assert recording.scores() == [(100, 50, 0)] * 3
    assert recording.provenance.trace.all(Source)[0].name == "plots.csv"
    assert recording.gaps == []
