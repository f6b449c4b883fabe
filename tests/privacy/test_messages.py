"""Errors as R, Python and their libraries word them, with no sample to tell the values by."""

import random
import string

import numpy as np
import pytest

from replaudit.privacy import messages
from replaudit.privacy.public import Public
from replaudit.privacy.value_counts import ValueCounts, is_a_row
from replaudit.provenance.samples import SavedColumn

CODE = """
d <- read.csv(file.path("raw", paste0("wave", i, ".csv")))  # see the notes
m <- lm(wage ~ log(hours) + ward + C(ward), d)
stop("No visits for ", who, " since ", when)
"""
NAMES = ("wage", "hours", "ward", "numpy", "tenure")
BLIND = Public(CODE, NAMES, {120})


def levels(name, **counts):
    codes = np.repeat(np.arange(len(counts)) + 1.0, list(counts.values()))
    return SavedColumn(name, "text", tuple(counts), codes.view)


@pytest.mark.parametrize(
    "message",
    [
        "object 'tenure' not found",
        "there is no package called \u2018stepPlr\u2019",
        "cannot open the connection to 'raw/wave3.csv'",
        "replacement has 7 rows, data has 120",
        "contrasts can be applied only to factors with 2 or more levels",
        "variable lengths differ (found for 'log(hours)')",
        "non-conformable arguments",
        "package \u2018vctrs\u2019 0.5.2 is loaded, but >= 0.6.0 is required",
        "ModuleNotFoundError: No module named 'pyreadstat'",
        "AttributeError: module 'numpy' has no attribute 'float'",
        "ValueError: Found input variables with inconsistent numbers of samples: [119, 120]",
        "ValueError: operands could not be broadcast together with shapes (3,) (120,)",
        "ValueError: Length of values (3) does not match length of index (120)",
        "KeyError: \"['tenure'] not in index\"",
        "numpy.linalg.LinAlgError: Singular matrix",
        "ZeroDivisionError: division by zero",
        "SyntaxError: f-string expression part cannot include a backslash",
        "SyntaxError: positional argument follows keyword argument",
    ],
)
def test_a_message_without_values_stays_whole(message):
    assert messages.foreign(message, BLIND) == message


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("factor ward has new levels {}", "positive, single, Orsolya Vance"),
        ("ValueError: could not convert string to float: '{}'", "see notes"),
        ("ValueError: could not convert string to float: '{}'", "O'Dowd's missing"),
        ("ValueError: Expected 2D array, got 1D array instead: array={}", "[5.1e+04 6.2e+04 ..."),
        ("ValueError: y contains previously unseen labels: {}", "['negative']"),
        ("IndexError: index {} is out of bounds for axis 0 with size 120", "48211"),
        ('ValueError: time data "{}" doesn\'t match format', "1/2/1961"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'raw/{}.csv'", "AB-1234"),
        ("KeyError: {}", "57"),
        ("ValueError: {}", "positive"),
        ("No visits for {}", "second class"),
        ("unused argument ({})", "c(51234.5, 62001)"),
        ("{}", "no response"),
        ("{}", "first seen by Vance, not stable"),
    ],
)
def test_a_value_goes_and_its_sentence_stays(form, value):
    assert messages.foreign(form.format(value), BLIND) == form.format("[withheld]")


def test_no_made_up_value_gets_through_in_any_punctuation():
    rng = random.Random(1)
    forms = ["'{}'", '"{}', "[{}, 1]", "({})", "`{}`", "= {}", ": {}", "{}…", "raw/{}.csv", "{}"]
    for _ in range(500):
        word = "".join(rng.choices(string.ascii_letters + "éß李", k=9))
        value = rng.choice([word, f"{rng.uniform(1e4, 1e5):.{rng.randrange(4)}f}"])
        words = [*rng.sample(["invalid", "value", "for", "wage", "ward", "not", "found"], 4)]
        words.insert(rng.randrange(5), rng.choice(forms).format(value))
        text = " ".join(words)
        for shown in (
            messages.foreign(text, BLIND),
            messages.quoting(f"It failed with: {text}", BLIND),
            messages.recorded(f"The R recorder failed here: {text}", BLIND),
        ):
            assert value[:4] not in shown, text


def test_ten_rows_make_a_level_common():
    public = Public(CODE, NAMES, (), ValueCounts([levels("ward", north=10, south=9, hours2=1)]))
    for form in ("ward{}", "ward_{}", "C(ward)[T.{}]", "log(hours):ward{}", "{}"):
        shown = [public.shows_name(form.format(each)) for each in ("north", "south", "hours2")]
        assert shown == [True, False, False], form


def test_a_first_row_is_not_taken_for_a_header():
    wards = {"north": 5, "south": 5}
    assert not is_a_row(["ward", "2019"], [levels("ward", **wards)])
    assert is_a_row(["Vance", "north"], [levels("north", **wards)])
    assert is_a_row(["Vance", "X51234.55"], [])


def test_a_syntax_error_keeps_its_place_and_cause_and_quotes_no_line():
    said = "code/fit.R:7:12: unexpected ','"
    error = f"{said}\n6: Ann Lee\n7: 41873.5,\n    ^"
    assert messages.foreign(error, Public(CODE, ["code/fit.R"])) == said
    assert not any(w in messages.foreign(f"lee_{error}", BLIND) for w in ("lee", "Lee", "41873"))
