"""Which members of a jury panel does the prosecution strike?"""

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

members = pd.read_csv("data/panel_members.csv")


def logit(answers):
    return smf.logit("struck ~ " + " + ".join(answers), data=members).fit(disp=False)


def significant(model, level):
    return [answer for answer, p in model.pvalues.items() if answer != "Intercept" and p < level]


everything = logit(members.columns.drop("struck"))
promising = logit(significant(everything, 0.2))
final = logit(significant(promising, 0.05))

print("Answers in each round:", [int(model.df_model) for model in (everything, promising, final)])
print(pd.DataFrame({"odds ratio": np.exp(final.params), "p": final.pvalues}).round(3))
