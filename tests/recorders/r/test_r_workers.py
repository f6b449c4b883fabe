"""Work in another process is traced, or is a gap."""

from replaudit.provenance.events import Gap, Score


def test_workers(run):
    recording = run(
        """
        library(parallel)
        m <- lm(mpg ~ wt, mtcars)
        error <- function(k) mean((predict(m, mtcars) - mtcars$mpg)^2)
        errors <- mclapply(1:2, error, mc.cores = 2)
        guesses <- mclapply(1:2, function(k) predict(m, mtcars[k, ]), mc.cores = 2)
        cluster <- makeCluster(1)
        clusterExport(cluster, "m"); invisible(clusterEvalQ(cluster, library(stats)))
        errors <- parSapply(cluster, 1:2, error)
        stopCluster(cluster)
        """
    )
    trace = recording.provenance.trace
    assert [score.line for score in trace.all(Score)] == [3, 3]
    assert {gap.line for gap in trace.all(Gap)} == {5, 8}
