"""conda-forge builds Amelia only up to R 4.2, so it gets an interpreter of its own."""

from auditing import audit_marked

from replaudit.sandbox.environments.r.conda_library import requested_r
from replaudit.sandbox.environments.request import Request
from replaudit.sandbox.options import Options


def test_imputing_before_the_split_leaks_and_after_it_does_not(tmp_path):
    interpreter = requested_r(Request(frozenset({"Amelia"}), interpreter="==4.2.*"), print)
    assert not interpreter.unavailable
    code = """
        set.seed(1)
        d <- read.csv("plots.csv")[c("rain", "slope", "frost", "crop")]
        test <- na.omit(d[201:300, ])
        train <- Amelia::amelia(d[1:200, ], m = 1, p2s = 0)$imputations[[1]]
        mean((predict(lm(crop ~ ., train), test) - test$crop)^2)
        full <- Amelia::amelia(d, m = 2, p2s = 0)$imputations[[2]]
        guess <- predict(lm(crop ~ ., full[1:200, ]), full[201:300, ])
        mean((guess - d$crop[201:300])^2) #> leaky-preprocessing error
    """
    audit = audit_marked(tmp_path, {"study.R": code}, Options(rscript=interpreter.executable))
    assert [(score.rows, score.rows_in_fit) for score in audit.scores] == [(90, 0), (100, 0)]
