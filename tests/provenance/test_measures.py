"""The one table that names a metric and its two sides, whichever recorder measured it."""

import json

import pytest
from traces import vector

from replaudit.provenance.events import Confusion, Convention, Lineage, Loss, Measure, Score, Strand
from replaudit.provenance.measures import score_of
from replaudit.provenance.trace import read_trace

P = Strand(vector([11, 12]), predicted=True)
Y = Strand(vector([1, 2]), columns=("y",))
PREDICTIONS, LABELS, BOTH = Lineage((P,)), Lineage((Y,)), Lineage((Y, P))
ERROR = "data prediction subtract"


def measured(reduction, operations="", values=BOTH, **fields):
    words = tuple(operations.split())
    return score_of(Measure(id=1, reduction=reduction, operations=words, values=values, **fields))


def called(function, values=PREDICTIONS, against=LABELS, **fields):
    return measured("metric", function=function, values=values, against=against, **fields)


def standing(score):
    return score and (score.metric, score.tentative or ("unfamiliar" if score.unfamiliar else ""))


@pytest.mark.parametrize(
    ("operations", "reduction", "expected"),
    [
        (f"{ERROR} square", "mean", ("mse", "")),
        (f"{ERROR} {ERROR} multiply", "sum", ("sse", "")),
        (f"{ERROR} square", "weighted mean", ("weighted mse", "")),
        (f"{ERROR} square {ERROR} square subtract", "mean", ("score", "unfamiliar")),
        (f"{ERROR} square", "sd", None),
        (f"number {ERROR} data divide abs multiply", "mean", ("mape", "")),
        (f"number {ERROR} abs divide", "mean", ("score", "unfamiliar")),
        (f"{ERROR} abs number less", "count", ("count", "")),
        (f"number {ERROR} abs less", "count", ("score", "sum")),
        (f"number {ERROR} abs greater", "mean", ("rate", "")),
        (ERROR, "sd", ("error sd", "")),
        (ERROR, "median", ("signed error", "sum")),
        ("prediction data equal not", "mean", ("error rate", "")),
        ("number prediction data unequal subtract", "sum", ("hits", "")),
        ("prediction data equal number subtract", "sum", ("score", "unfamiliar")),
        ("prediction data multiply data subtract abs", "mean", ("mae", "")),
        ("data prediction log multiply negate", "mean", ("log loss", "")),
        ("compared log", "mean", ("score", "unfamiliar")),
        ("prediction data pick", "mean", ("rate", "")),
        ("prediction data pick", "max", None),
        ("prediction data filter", "sum", ("count", "sum")),
        ("residual abs", "mean", ("mae", "")),
        ("residual", "sd", None),
        ("residual data multiply", "sum", None),
        ("residual other", "mean", ("comparison", "meeting")),
        ("subtract choose from a later release", "mean", ("score", "unfamiliar")),
    ],
)
def test_a_reduction_is_named_by_its_operations(operations, reduction, expected):
    assert standing(measured(reduction, operations)) == expected


@pytest.mark.parametrize(
    ("reduction", "operations", "expected"),
    [
        ("crosstab", "data prediction", ("confusion matrix", "")),
        ("crosstab", "compared data", ("confusion matrix", "table")),
        ("crosstab", "", ("confusion matrix", "table")),
        ("correlation", "prediction data", ("correlation", "")),
        ("correlation", "compared data", None),
        ("groups", "prediction data", ("table by group", "table")),
        ("groups", "data prediction", ("table by group", "table")),
        ("groups", "data data", ("comparison", "meeting")),
        ("groups", "prediction compared", ("comparison", "meeting")),
        ("pairs", "", ("pairwise comparison", "table")),
        ("regression", "", ("calibration line", "meeting")),
    ],
)
def test_two_sides_are_named_by_what_was_done_with_them(reduction, operations, expected):
    assert standing(measured(reduction, operations, PREDICTIONS, against=LABELS)) == expected


@pytest.mark.parametrize(
    ("metric", "functions"),
    [
        ("auc", "roc_auc_score roc_auc roc_auc_vec roc.default roc.formula auc.default ROC colAUC"),
        ("mse", "mean_squared_error neg_mean_squared_error mse.default l2"),
        ("log loss", "log_loss neg_log_loss logLoss mn_log_loss_vec mlogloss"),
        ("kappa", "cohen_kappa_score kap_vec Kappa"),
        ("brier", "brier_score_loss neg_brier_score brier_class_vec brier"),
        ("roc curve", "roc_curve roc_curve_vec RocCurveDisplay"),
        ("auc weighted", "roc_auc_ovr_weighted"),
        ("auc ovo", "roc_auc_ovo"),
        ("f1 macro", "f1_macro"),
    ],
)
def test_libraries_share_one_name_for_a_metric(metric, functions):
    assert {called(function).metric for function in functions.split()} == {metric}


@pytest.mark.parametrize(
    ("function", "over", "metric"),
    [
        ("tpr", "fpr", "roc curve"),
        ("spec", "sens", "roc curve"),
        ("prec", "rec", "precision-recall curve"),
        ("acc", "cutoff", "accuracy curve"),
        ("auc", "cutoff", "auc"),
    ],
)
def test_a_curve_is_named_by_both_axes(function, over, metric):
    assert called(function, over=over).metric == metric


def test_a_function_with_no_adapter_keeps_its_own_name():
    score = measured("numbers", values=PREDICTIONS, against=LABELS, function="err")
    assert (*standing(score), score.by_hand) == ("err", "unfamiliar", False)


def test_an_argument_can_make_another_metric():
    how = Convention(changed_by=("sample_weight", "normalize"))
    score = called("accuracy_score", convention=how, table=Confusion(("a",), ("a",), ((2,),)))
    assert (score.metric, score.convention.changed_by) == ("hits", ("sample_weight",))
    assert score.table is None
    assert (
        called("mean_squared_error", convention=Convention(changed_by=("squared",))).metric
        == "rmse"
    )


def test_some_functions_always_mean_one_variant():
    names = ("r2_score", "rsq_vec", "colAUC", "f1_score")
    variants = [called(name, convention=Convention(variant="macro")).convention for name in names]
    assert [each.variant for each in variants] == [
        "determination", "squared correlation", "at least half", "macro"
    ]  # fmt: skip


def test_the_length_of_the_errors_is_their_sum_of_squares():
    score = measured("length", ERROR, value=3.0)
    assert (score.metric, score.value) == ("sse", 9.0)


def test_a_sum_by_group_that_may_be_an_estimate_is_only_a_meeting():
    assert measured("mean", ERROR, grouped=True).tentative == "meeting"
    assert measured("mean", f"{ERROR} abs", grouped=True).tentative is None


def test_the_strands_of_a_reduction_are_parted():
    score = measured("mean", f"{ERROR} square")
    assert (score.predictions, score.labels, score.by_hand) == (PREDICTIONS, LABELS, True)


def test_predictions_that_were_passed_as_labels_are_still_the_predictions():
    score = called("f1_score", LABELS, PREDICTIONS, convention=Convention())
    assert (score.predictions, score.labels, score.convention.swapped) == (
        PREDICTIONS,
        LABELS,
        True,
    )


def test_without_predictions_the_arguments_keep_their_roles():
    marker = Lineage((Strand(vector([1, 2]), columns=("marker",)),))
    score = called("roc_auc_score", marker, LABELS, convention=Convention())
    assert (score.predictions, score.labels, score.convention.swapped) == (marker, LABELS, False)


@pytest.mark.parametrize("predicted", [True, False])
def test_a_loss_stays_on_its_own_side(predicted):
    lost = Loss("spread()", "study.R", 3, predicted)
    score = measured("mean", f"{ERROR} abs", Lineage((Y if predicted else P,), lost=lost))
    assert (score.predictions.lost, score.labels.lost) == (
        (lost, None) if predicted else (None, lost)
    )


def test_lost_errors_are_a_score_so_that_they_show_as_a_gap():
    lost = Lineage(lost=Loss(predicted=True))
    assert standing(measured("mean", "compared", lost)) == ("score", "")
    assert measured("mean", "unknown data multiply", lost) is None


def test_a_trace_may_hold_measures_and_the_named_scores_of_earlier_recorders(tmp_path):
    values = {"strands": [{"rows": [-11, 2], "predicted": True}, {"rows": [-1, 2]}]}
    measure = {"event": "measure", "values": values, "operations": [*ERROR.split(), "square"]}
    events = [
        {"event": "score", "id": 20, "metric": "median mae"},
        {**measure, "id": 21, "reduction": "mean"},
        {**measure, "id": 22, "reduction": "sd"},
    ]
    (tmp_path / "1-1.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    scores = read_trace(tmp_path).all(Score)
    assert [(score.id, score.metric) for score in scores] == [(20, "median mae"), (21, "mse")]
