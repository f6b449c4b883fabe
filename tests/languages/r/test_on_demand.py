"""Packages that R code needs and does not name."""

import subprocess

from replaudit.languages.r import imports, syntax

NEEDS = {
    "fa <- function(x) x; fa(1); omega * maps; plot(file = 'a.svg')": set(),
    "matchit(t ~ x, method = 'nearest'); modelsummary(m)": set(),
    "stat_summary(fun.data = mean_cl_boot)": {"Hmisc"},
    "stat_summary(fun.data = 'mean_cl_normal')": {"Hmisc"},
    "ggsave(paste0(name, '.svg'))": {"svglite"},
    "modelsummary(m, vcov = ~id, output = 'gt')": {"sandwich", "lmtest", "gt"},
    "matchit(t ~ x, method = 'genetic')": {"Matching", "rgenoud"},
    "tar_option_set(packages = c('lme4', 'broom'))": {"lme4", "broom"},
    "trainControl(summaryFunction = prSummary)": {"MLmetrics"},
}


def test_what_a_call_loads_is_foreseen(rscript):
    def interpret(arguments, text):
        return subprocess.check_output([rscript, *arguments], input=text, text=True)

    roots = syntax.parse({f"{n}.R": (code,) for n, code in enumerate(NEEDS)}, interpret)
    assert [imports.packages(root) for root in roots.values()] == list(NEEDS.values())
