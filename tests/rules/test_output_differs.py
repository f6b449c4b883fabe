SHIPPED = ",height,girth\noak,12.37,1.46\nelm,18.52,2.73\n"
START = """
    import numpy as np, pandas as pd
    from sklearn.linear_model import Ridge
    d = pd.read_csv("plots.csv")
    Ridge().fit(d[["rain"]], d.crop)
    trees = pd.DataFrame({"height": [12.37, 18.52], "girth": [1.46, 2.73]}, index=["oak", "elm"])
"""


def test_only_the_file_that_is_rewritten_with_other_numbers_is_named(study):
    script = f"""{START}
    trees.to_csv("same.csv")
    (trees * [1, 2]).to_csv("other.csv")  #> output-differs warning
    """
    [found] = study({"study.py": script, "same.csv": SHIPPED, "other.csv": SHIPPED}).findings
    assert '2 of its 4 numbers differ, first in the column "girth"' in found.message
    assert (found.subject, found.difference, found.rests_on_paper) == ("other.csv", True, False)


def test_a_difference_that_an_unseeded_draw_may_explain_is_a_note(study):
    script = f"""{START}
    (trees + np.random.uniform(1, 2)).to_csv("noisy.csv")  #> output-differs note
    """
    study({"study.py": script, "noisy.csv": SHIPPED})
