"""One module for each library, or part of one. None of them imports its library."""

from importlib import import_module

_MODULES = (
    "operators",
    "standard",
    "foreign_code",
    "generators",
    "storage",
    "parallel",
    "datasets",
    "numpy",
    "scipy",
    "pandas",
    "pandas_indexing",
    "pandas_joins",
    "pandas_groups",
    "sklearn",
    "sklearn_splits",
    "statsmodels",
    "scipy_bootstrap",
    "scipy_fits",
    "boosters",
    "untraced",
)


def load() -> None:
    for name in _MODULES:
        import_module(f"{__name__}.{name}")
