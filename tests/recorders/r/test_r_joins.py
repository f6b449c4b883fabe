from recording import record


def test_a_joined_column_that_looks_like_one_of_the_table_keeps_its_own_rows(tmp_path, rscript):
    (tmp_path / "a.csv").write_text("g,x,z\n1,5,7\n1,6,7\n2,8,9\n2,3,9\n")
    (tmp_path / "b.csv").write_text("g,y\n1,7\n2,9\n")
    (tmp_path / "study.R").write_text("""
        library(data.table)
        lm(y ~ x, fread("a.csv")[fread("b.csv"), on = "g"])
    """)
    recording = record(tmp_path, "study.R", rscript)
    [fit] = recording.provenance.fits
    assert recording.numbers(fit.outcome) == [1, 1, 2, 2]
    assert recording.numbers(fit.features) == [1, 2, 3, 4]
