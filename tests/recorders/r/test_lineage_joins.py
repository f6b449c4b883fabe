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


def test_a_typed_in_lookup_does_not_hide_that_a_merge_reordered_the_rows(run):
    recording = run("""
        d <- read.csv("plots.csv")
        heights <- data.frame(site = c("d", "c", "b", "a"), height = c(3, 9, 4, 7))
        m <- lm(crop ~ sun + height, merge(d[1:150, ], heights))
        later <- merge(d[151:200, ], heights)
        mean((predict(m, later) - later$crop)^2)
        mean((predict(m, later) - d$crop[151:200])^2)
        cat("moved", sum(later$id != 151:200))
    """)
    assert recording.scores() == [(50, 0, 0), (50, 0, int(recording.stdout.split()[-1]))]


def test_an_outer_merge_takes_a_matrix_by_its_row_names(run):
    recording = run(
        """
        d <- read.csv("plots.csv")
        both <- merge(d[1:9, c("crop", "soil")], as.matrix(d[3:12, c("sun", "id")]), 0, all = TRUE)
        coef(lm(crop ~ sun, both))
        """,
        compare=True,
    )
    [fit] = recording.provenance.fits
    assert recording.gaps == []
    assert recording.numbers(fit.outcome) == recording.numbers(fit.features) == [*range(3, 10)]


def test_the_keys_of_a_full_join_are_of_the_table_that_has_the_row(run):
    recording = run("""
        d <- read.csv("plots.csv")[c("id", "site", "good")]
        both <- suppressMessages(dplyr::full_join(d[1:10, ], d[8:20, ]))
        m <- lm(good ~ site, both)
    """)
    [fit] = recording.provenance.fits
    assert recording.gaps == []
    assert recording.numbers(fit.outcome) == recording.numbers(fit.features) == [*range(1, 21)]
