"""What the libraries call their standard errors, and the names of the clusters behind them."""

from __future__ import annotations

from typing import Any

from ..recording.data_kinds import kind

_NAMES = {
    "plain": "nonrobust naive unadjusted homoskedastic conventional",
    "robust": "hc0 hc1 hc2 hc3 robust heteroskedastic white_simple",
    "clustered": "cluster cluster-crv3 cluster-jk cluster_2groups clustered one-way",
    "hac": "hac hac_simple hac-panel hac-groupsum nw-panel nw-groupsum nw_panel nw_groupsum "
    "kernel driscoll-kraay autocorrelated",
}
_KINDS = {name: known for known, names in _NAMES.items() for name in names.split()}
# Other models of statsmodels say "nonrobust" of errors that are no textbook ones.
_TEXTBOOK = ("OLS", "WLS", "GLM", "Logit", "Probit", "MNLogit", "Poisson", "NegativeBinomial")


def named(name: Any) -> str | None:
    return _KINDS.get(str(name).lower())


def of_statsmodels(results: Any) -> str | None:
    model, found = type(results.model).__name__, named(getattr(results, "cov_type", None))
    if model.endswith("GEE"):
        return "plain" if found == "plain" else "clustered"
    return found if found != "plain" or model in (*_TEXTBOOK, "OrderedModel") else None


def cluster_names(groups: Any) -> list[str]:
    names = groups.columns if kind(groups) == "frame" else [getattr(groups, "name", None)]
    return [name for name in names if isinstance(name, str)]
