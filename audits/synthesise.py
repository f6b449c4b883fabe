"""Write the worked audits' data. Every row is invented, and describes no real case or person.

Usage: python audits/synthesise.py [FOLDER]
"""

import csv
import sys
from pathlib import Path

import numpy as np


def happens(rng, log_odds):
    return (rng.uniform(size=len(log_odds)) < 1 / (1 + np.exp(-log_odds))).astype(int)


def with_missing(rng, values, count):
    column = values.astype(object)
    column[rng.choice(len(column), count, replace=False)] = "NA"
    return column


def country_years(rng, countries, years):
    """A panel in which war is rare, and likelier in poor, populous and unstable countries."""
    n = len(countries) * len(years)

    def by_country(values):
        return np.repeat(values, len(years))

    income = by_country(rng.normal(7.8, 0.9, len(countries))) + rng.normal(0, 0.15, n)
    population = by_country(rng.normal(9, 1.3, len(countries))) + rng.normal(0, 0.05, n)
    mountains = by_country(rng.beta(1, 3, len(countries)))
    exports = by_country(rng.beta(2, 9, len(countries))) * rng.uniform(0.8, 1.2, n)
    growth = rng.normal(1.8, 4, n)
    democracy = rng.randint(-10, 11, n)
    unstable = rng.binomial(1, 0.15, n)
    risk = -0.3 - 0.9 * income + 0.3 * population + 1.2 * mountains + 1.5 * exports
    risk += 1.1 * unstable - 0.1 * growth - 0.008 * democracy**2
    return {
        "country": by_country([f"C{number:03}" for number in countries]),
        "year": np.tile(years, len(countries)),
        "onset": happens(rng, risk),
        "log_income": income.round(2),
        "log_population": population.round(2),
        "growth": growth.round(1),
        "mountains": mountains.round(2),
        "exports": exports.round(2),
        "democracy": democracy,
        "unstable": unstable,
    }


def past_onsets(rng):
    return country_years(rng, range(1, 81), range(1961, 2001))


def later_onsets(rng):
    return country_years(rng, range(1, 41), range(2001, 2013))


def defendants(rng, n=640):
    """Executions are rare and weakly predicted, so a logit predicts none."""
    charge = rng.choice(["murder", "political", "drugs"], n, p=[0.5, 0.35, 0.15])
    military = rng.binomial(1, 0.2, n)
    in_absentia = rng.binomial(1, 0.3, n)
    codefendants = rng.poisson(3, n)
    risk = -2 + 0.4 * (charge == "murder") + 0.5 * military - 0.6 * in_absentia
    return {
        "carried_out": happens(rng, risk - 0.05 * codefendants),
        "charge": charge,
        "military_court": military,
        "in_absentia": in_absentia,
        "codefendants": codefendants,
        "months_on_trial": with_missing(rng, rng.randint(2, 60, n), 40),
    }


def votes(rng, n=600):
    """All features are coarse, so many distinct cases look alike."""
    area = rng.choice(["criminal", "economic", "rights", "tax"], n, p=[0.35, 0.3, 0.25, 0.1])
    appellant = rng.choice(["business", "government", "individual"], n)
    below = rng.choice(["conservative", "liberal"], n)
    lean = np.where(below == "conservative", 1, -1) * np.where(area == "economic", 0.2, 1.3)
    return {
        "docket": np.arange(1001, 1001 + n),
        "area": area,
        "appellant": appellant,
        "ruling_below": below,
        "region": rng.choice(["east", "north", "south", "west"], n),
        "constitutional": rng.binomial(1, 0.25, n),
        "vote": np.where(
            happens(rng, lean + 0.5 * (appellant == "government")), "reverse", "affirm"
        ),
    }


def panel_members(rng, n=1500):
    """Four answers bear on a strike. The other twelve are noise."""
    effects = {"black": 1.5, "relative_charged": 1.2, "doubts_penalty": 1.6, "police_ties": -0.7}
    noise = [
        *("woman", "over_sixty", "married", "parent", "employed", "veteran", "homeowner"),
        *("served_before", "crime_victim", "knows_witness", "knows_lawyer", "read_of_case"),
    ]
    answers = {name: rng.binomial(1, rng.uniform(0.1, 0.45), n) for name in [*effects, *noise]}
    risk = sum(effect * answers[name] for name, effect in effects.items()) - 2.2
    return {"struck": happens(rng, risk), **answers}


def mandates(rng, n=280):
    """Two columns have holes, so a larger model is fitted on fewer rows."""
    shift = rng.gamma(2, 0.25, n)
    output = rng.normal(0, 1, n)
    age = rng.normal(61, 7, n)
    terms = rng.randint(1, 4, n)
    risk = -1.7 + 1.1 * shift - 0.4 * output + 0.08 * (age - 61) + 0.2 * terms
    return {
        "replaced": happens(rng, risk),
        "government_shift": with_missing(rng, shift.round(2), 16),
        "cases_led": output.round(2),
        "age": age.round().astype(int),
        "terms_served": terms,
        "sittings_share": with_missing(rng, rng.beta(8, 2, n).round(2), 22),
    }


TABLES = {
    "civil-war/data/onsets_1961_2000.csv": (1, past_onsets),
    "civil-war/data/onsets_2001_2012.csv": (2, later_onsets),
    "capital-trials/data/defendants.csv": (3, defendants),
    "supreme-court/data/votes.csv": (4, votes),
    "jury/data/panel_members.csv": (5, panel_members),
    "eu-judges/data/mandates.csv": (6, mandates),
}


def synthesise(folder):
    for name, (seed, table) in TABLES.items():
        # RandomState's stream is the one that NumPy keeps the same from release to release.
        columns = table(np.random.RandomState(seed))
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(columns)
            writer.writerows(zip(*columns.values(), strict=True))


if __name__ == "__main__":
    synthesise(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
