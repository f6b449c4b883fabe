"""Whether two row or column labels name the same thing."""

import re
from functools import lru_cache

# What papers call a model's statistics, by the names that outputs use.
_STATISTICS = {
    "observations": r"n|nobs|(n |no |num |number )?(of )?(obs|observations|cases)( n)?|sample size",
    "r2": r"(multiple )?r ?(2|squared?|sq)",
    "adjusted r2": r"adj(usted)? r ?(2|squared?|sq)|r ?(2|squared?|sq) adj(usted)?",
    "pseudo r2": r"(mcfadden( s)? )?pseudo r ?(2|squared?|sq)|mcfadden( s)? r ?2",
    "log likelihood": r"log ?lik(elihood)?|ll",
    "aic": r"aic|akaike inf(ormation)? crit(erion)?",
    "bic": r"bic|bayesian inf(ormation)? crit(erion)?",
    "residual standard error": r"residual (std|standard) error|sigma",
    "f statistic": r"f( stat(istic)?)?",
    "intercept": r"intercept|const(ant)?|cons",
}
_COLUMNS = {
    "standard error": r"s ?e|(std|standard) err(or)?",
    "sd": r"s d|std( ?dev)?|st dev|standard deviation",
    "estimate": r"est|coef+(icient)?",
}
_SIZE = re.compile(
    r"observations|(num|(n|no|number) of) .+|.+ (observations|obs|n)|clusters|groups"
    r"|((residual|model) )?(df|degrees of freedom)"
)
_FIT = re.compile(
    r"(.+ )?(r ?(2|squared?|sq)|log likelihood|aicc?|bic|deviance)( .+)?"
    r"|((wald|lr) )?(chi|χ) ?(2|squared?|sq)|f statistic|residual standard error|rmse|root mse"
    r"|df|degrees of freedom"
)
_LONGEST_NAME = 4
_SHORTEST_STEM = 3


@lru_cache(2**16)
def plain(label: str) -> str:
    """Equal for two spellings of one label."""
    words = " ".join(re.findall(r"[^\W_]+", label.casefold().replace("²", "2")))
    names = _STATISTICS | _COLUMNS
    return next((name for name, ways in names.items() if re.fullmatch(ways, words)), words)


def is_statistic(label: str) -> bool:
    return plain(label) in _STATISTICS


def is_size(label: str) -> bool:
    return bool(_SIZE.fullmatch(plain(label)))


def is_fit(label: str) -> bool:
    """Whether it speaks of a model as a whole: the size of its sample, or how well it fits."""
    return is_size(label) or is_measure_of_fit(label)


def is_measure_of_fit(label: str) -> bool:
    return bool(_FIT.fullmatch(plain(label)))


def mentions(line: str, label: str) -> bool:
    words = line.split()
    return is_worded(label) and any(
        plain(" ".join(words[start : start + length])) == plain(label)
        for start in range(len(words))
        for length in range(1, _LONGEST_NAME + 1)
    )


def is_worded(label: str) -> bool:
    """A row number or "(1)" identifies nothing."""
    return any(letter.isalpha() for letter in label)


@lru_cache(2**16)
def alike(one: str, other: str) -> bool:
    """As "Household income" and `income` are. This supports a match, and never makes one."""
    if not (is_worded(one) and is_worded(other)):
        return False
    if plain(one) == plain(other) or is_statistic(one) or is_statistic(other):
        return plain(one) == plain(other)
    fewer, more = sorted((plain(one).split(), plain(other).split()), key=len)
    joined = "".join(more)
    return all(word in more or (len(word) > _SHORTEST_STEM and word in joined) for word in fewer)
