"""The packages that R code loads."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from replaudit.languages.r import on_demand
from replaudit.languages.r.syntax import Node

BASE = frozenset(
    {"base", "compiler", "datasets", "graphics", "grDevices", "grid", "methods", "parallel"}
    | {"splines", "stats", "stats4", "tcltk", "tools", "utils"}
)
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9.]*[A-Za-z0-9]")
_LOADING = re.compile(rf"\b(?:library|require)\(\W?({_NAME.pattern})|\b({_NAME.pattern})::")
# These take a bare name for the package itself, unless told otherwise.
_QUOTING_LOADERS = ("library", "require", "p_load", "shelf")
_LOADERS = (*_QUOTING_LOADERS, "requireNamespace", "loadNamespace", "groundhog.library")
_APPLIERS = ("lapply", "sapply", "vapply", "map", "walk", "map_lgl")
_CARET_METHODS = {
    "C5.0": ("C50", "plyr"),
    "LogitBoost": ("caTools",),
    "ada": ("ada", "plyr"),
    "avNNet": ("nnet",),
    "bagImpute": ("ipred",),
    "bayesglm": ("arm",),
    "cforest": ("party",),
    "ctree": ("party",),
    "cubist": ("Cubist",),
    "earth": ("earth",),
    "enet": ("elasticnet",),
    "gam": ("mgcv",),
    "gbm": ("gbm", "plyr"),
    "glmStepAIC": ("MASS",),
    "glmnet": ("glmnet",),
    "kknn": ("kknn",),
    "knnImpute": ("RANN",),
    "lasso": ("elasticnet",),
    "lda": ("MASS",),
    "lmStepAIC": ("MASS",),
    "multinom": ("nnet",),
    "naive_bayes": ("naivebayes",),
    "nb": ("klaR",),
    "nnet": ("nnet",),
    "pcr": ("pls",),
    "plr": ("stepPlr",),
    "pls": ("pls",),
    "qda": ("MASS",),
    "ranger": ("ranger", "e1071", "dplyr"),
    "rf": ("randomForest",),
    "ridge": ("elasticnet",),
    "rpart": ("rpart",),
    "rpart2": ("rpart",),
    "svmLinear": ("kernlab",),
    "svmPoly": ("kernlab",),
    "svmRadial": ("kernlab",),
    "treebag": ("ipred", "plyr", "e1071"),
    "xgbLinear": ("xgboost",),
    "xgbTree": ("xgboost", "plyr"),
}
# The engines of parsnip and its kin that need a package of their own.
_ENGINES = {
    **{name: name for name in ("earth", "glmnet", "kernlab", "kknn", "klaR", "LiblineaR", "MASS")},
    **{name: name for name in ("lightgbm", "mda", "mgcv", "naivebayes", "nnet", "partykit")},
    **{name: name for name in ("prophet", "randomForest", "ranger", "rpart", "xgboost", "Cubist")},
    "C5.0": "C50",
    "glmer": "lme4",
    "lmer": "lme4",
}
_DEFAULT_ENGINES = {
    "boost_tree": "xgboost",
    "decision_tree": "rpart",
    "nearest_neighbor": "kknn",
    "rand_forest": "ranger",
    "svm_poly": "kernlab",
    "svm_rbf": "kernlab",
}


def packages(root: Node) -> set[str]:
    names: set[str] = set()
    computed: list[Node] = []
    for node in root.walk():
        if package := node.leaf("SYMBOL_PACKAGE"):
            names.add(package)
        if node.callee() == "train":
            names.update(_caret_back_ends(node, root))
        for loaded in _loaded(node):
            if isinstance(loaded, str):
                names.add(loaded)
            else:
                computed.append(loaded)
    names.update(_strings(computed, root), _engines(root), on_demand.packages(root))
    return {name for name in names if _NAME.fullmatch(name)} - BASE


def packages_in_text(lines: Sequence[str]) -> set[str]:
    """For a file that does not parse, which R still runs as far as its error."""
    code = "\n".join(line.partition("#")[0] for line in lines)
    return {loaded or qualified for loaded, qualified in _LOADING.findall(code)} - BASE


def _loaded(node: Node) -> Iterator[str | Node]:
    """The packages that a call loads: bare names, and expressions that give names."""
    callee = node.callee()
    arguments = node.arguments() if callee else []
    if callee in _LOADERS:
        quoting = callee in _QUOTING_LOADERS and "character.only" not in dict(arguments)
        for keyword, value in arguments:
            if keyword in (None, "package", "char"):
                yield (quoting and keyword != "char" and value.leaf("SYMBOL")) or value
    elif callee in _APPLIERS and any(value.leaf("SYMBOL") in _LOADERS for _, value in arguments):
        yield arguments[0][1]
    elif callee == "install.packages":
        yield from (value for keyword, value in arguments[:1] if keyword in (None, "pkgs"))
    elif callee in ("tar_option_set", "tar_target", "drake_config", "make"):
        yield from (value for keyword, value in arguments if keyword == "packages")
    elif callee == "data":
        yield from (value for keyword, value in arguments if keyword == "package")


def _caret_back_ends(call: Node, root: Node) -> Iterator[str]:
    arguments = call.arguments()
    given = [value for keyword, value in arguments if keyword in ("method", "preProcess", None)]
    methods = _strings(given, root) & _CARET_METHODS.keys()
    if not methods and "method" not in dict(arguments):
        methods = {"rf"}
    for method in methods:
        yield from _CARET_METHODS[method]


def _engines(root: Node) -> set[str]:
    """A study that names no engine gets the default of each kind of model."""
    calls = [(name, node) for node in root.walk() if (name := node.callee())]
    named = [
        value
        for name, call in calls
        if name == "set_engine" or name in _DEFAULT_ENGINES
        for keyword, value in call.arguments()
        if keyword == "engine" or (name == "set_engine" and keyword is None)
    ]
    defaults = {_DEFAULT_ENGINES[name] for name, _ in calls if name in _DEFAULT_ENGINES}
    return {_ENGINES[e] for e in _strings(named, root) & _ENGINES.keys()} if named else defaults


def _strings(expressions: list[Node], root: Node) -> set[str]:
    """The strings that the expressions can yield, through variables, loops and functions."""
    if not expressions:
        return set()
    bindings = _bindings(root)
    found, waiting = set(), list(expressions)
    while waiting:
        node = waiting.pop()
        if text := node.leaf("STR_CONST"):
            found.add(text)
        elif name := node.leaf("SYMBOL"):
            waiting += bindings.pop(name, [])
        elif node.callee() in ("c", "list", "unique", "setdiff", "union"):
            waiting += [value for _, value in node.arguments()]
        elif node.token_at(1) in ("'['", "LBB"):
            waiting.append(node.children[0])
    return found


def _bindings(root: Node) -> dict[str, list[Node]]:
    """What each name may stand for. A function's first parameter stands for what it is given."""
    bindings: dict[str, list[Node]] = defaultdict(list)
    parameters: dict[str, str] = {}
    calls = []
    for node in root.walk():
        if node.token == "forcond":
            bindings[node.children[1].text].append(node.children[3])
        elif (sides := node.assignment()) and (name := sides[0].leaf("SYMBOL")):
            bindings[name].append(sides[1])
            if sides[1].is_function():
                parameters[name] = sides[1].children[2].text
        elif node.callee() and node.arguments():
            calls.append(node)
    for call in calls:
        first, *others = (value for _, value in call.arguments())
        parameter = parameters.get(call.callee() or "")
        if call.callee() in _APPLIERS and others:
            applied = others[0]
            named = parameters.get(applied.leaf("SYMBOL") or "")
            parameter = applied.children[2].text if applied.is_function() else named
        if parameter:
            bindings[parameter].append(first)
    return bindings
