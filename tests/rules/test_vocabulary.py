import pytest

from replaudit.rules.vocabulary import Says, name_says, prose_says

BOTH = Says.HELD_OUT | Says.TRAINING


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("Hosmer-Lemeshow test results", Says.NOTHING),
        ("Test whether the slopes differ", Says.NOTHING),
        ("likelihood ratio test", Says.NOTHING),
        ("Train the model", Says.NOTHING),
        ("keep valid rows", Says.NOTHING),
        ("Accuracy", Says.NOTHING),
        ("Test RMSE: %.3f", Says.HELD_OUT),
        ("AUC (test)", Says.HELD_OUT),
        ("Test:", Says.HELD_OUT),
        ("Evaluate on the validation set", Says.HELD_OUT),
        ("10-fold cross-validated accuracy", Says.HELD_OUT),
        ("OOB error", Says.HELD_OUT),
        ("apparent AUC", Says.TRAINING),
        ("In-sample fit", Says.TRAINING),
        ("train error {} and test error {}", BOTH),
        ("this is not out-of-sample", BOTH),
    ],
)
def test_prose(text, says):
    assert prose_says(text) == says


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("hl_test", Says.NOTHING),
        ("chow_test", Says.NOTHING),
        ("test_positive", Says.NOTHING),
        ("test_stat", Says.NOTHING),
        ("latest", Says.NOTHING),
        ("valid", Says.NOTHING),
        ("cv.out", Says.NOTHING),
        ("X_test", Says.HELD_OUT),
        ("dataTest2", Says.HELD_OUT),
        ("y_val", Says.HELD_OUT),
        ("cv_error", Says.HELD_OUT),
        ("d.train", Says.TRAINING),
    ],
)
def test_names(name, says):
    assert name_says(name) == says
