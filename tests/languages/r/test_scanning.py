from replaudit.languages.r import scanning


def test_r_on_one_line_breaks_only_between_statements():
    code = ["if (a)", "{", "b +", "c", "}", "else d", "f(1,", "2)"]
    assert scanning.on_one_line(code) == "if (a) { b + c;} else d;f(1, 2)"
