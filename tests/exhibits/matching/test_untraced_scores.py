"""A paper against the scores of a loop that was let go."""

import random
import statistics

from matching_tables import file, table
from traces import TraceBuilder

from replaudit.exhibits.document import Document
from replaudit.exhibits.exhibits import Exhibits
from replaudit.exhibits.outputs.scores import scores

MODELS, TRACED = ("lm", "rpart", "svm", "gbm"), "1-60 150 200"
VALUES = {
    model: [size + k / 400 + random.Random(k).random() / 9 for k in range(200)]
    for model, size in zip(MODELS, (12.1, 23.2, 34.3, 45.4), strict=True)
}
MEANS = [statistics.mean(VALUES[model]) for model in MODELS]
INVENTED = "|spring|autumn\npears|431.75|388.29\nplums|276.43|514.68\nfigs|655.12|702.96"


def rerun(traced):
    trace = TraceBuilder()
    data = trace.source()
    for model in MODELS:
        for value in trace.loop(VALUES[model], traced):
            trace.test(trace.fit(data.rows("1-5"), model=model), data.rows("6-10"), value=value)
    return trace.provenance


def listed(values, heading="MSE"):
    rows = (f"{model}|{value:.4f}" for model, value in zip(MODELS, values, strict=True))
    return "\n".join([f"|{heading}", *rows])


def statuses(traced, *texts, written=()):
    provenance, paper = rerun(traced), Document("p.md", ("p.md",), tuple(map(table, texts)))
    exhibits = Exhibits([paper], [*scores(provenance), *written], provenance.trace, True)
    return [each.status for each in exhibits.tables]


def test_a_mean_of_all_passes_is_not_held_against_the_paper_but_other_numbers_are():
    tables = listed(MEANS), listed(MEANS, "Ours"), INVENTED
    assert statuses(None, *tables) == ["matched", "matched", "no-source"]
    assert statuses(TRACED, *tables) == ["inconclusive", "inconclusive", "no-source"]


def test_a_mean_that_the_study_wrote_is_still_compared():
    written = [file([[mean] for mean in MEANS], list(MODELS), ["MSE"])]
    tables = listed(MEANS), listed([*MEANS[:3], MEANS[3] - 0.05])
    assert statuses(TRACED, *tables, written=written) == ["matched", "differs"]


def test_a_second_rerun_that_traced_other_passes_shows_no_noise():
    first = rerun(None)
    [output] = (each for each in scores(first) if each.sheet.columns == ("mse",))
    exhibits = Exhibits([], [output], first.trace, True, second=list(scores(rerun(TRACED))))
    assert not any(exhibits.unseeded(output, row) for row in range(len(output.sheet.rows)))
