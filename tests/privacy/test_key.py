from replaudit.privacy.key import Key
from replaudit.result import Fit
from replaudit.result.models import RowChange


def test_a_withheld_name_goes_from_a_fit_and_our_equal_word_stays():
    change = RowChange(origins=("call",), before=20, after=9, by="call", columns=("call",))
    fit = Fit(model="lm", file="a.R", line=1, rows=9, node="n1", outcome=("call",), change=change)
    shown = Key(names={"call": "[withheld 1]"}).applied(fit)
    assert {shown.outcome, shown.change.origins, shown.change.columns} == {("[withheld 1]",)}
    assert shown.change.by == "call"
