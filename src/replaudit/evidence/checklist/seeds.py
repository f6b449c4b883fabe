"""For each script, whether it draws at random and where its seed is set."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from replaudit.evidence.checklist.package import Package
from replaudit.grouping import reached
from replaudit.provenance.events import Draw
from replaudit.provenance.trace import Trace
from replaudit.result.checklist import Mention, Seeding
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.order import roles
from replaudit.study.order.dependencies import ScriptGraph
from replaudit.study.source.expressions import Term, walk

# These draw whatever they are given.
_DRAWS = re.compile(
    r"sample(\.int|_n|_frac)?|slice_sample|r(norm|unif|binom|pois|exp|gamma|beta|chisq|logis|lnorm"
    r"|weibull|multinom|nbinom|cauchy|geom|dirichlet|mvnorm)|mvrnorm|boot|randomForest|ranger|mice"
    r"|amelia|brm|stan(_[a-z]+)?|MCMC\w+|cv\.glmnet|create(DataPartition|Folds)|initial_split"
    r"|vfold_cv|bootstraps|(.*\.)?random\.[a-z_]+|torch\.rand\w*|.*\.(sample|rvs)"
    r"|(.*\.)?(train_test_split|RandomForest\w+|ExtraTrees\w+|\w*ShuffleSplit|default_rng)"
)
_SEEDS = re.compile(
    r"(.*\.)?((set|manual|with|local|random)[._])*seed(_everything|_all)?|clusterSetRNGStream"
    r"|registerDoRNG|(.*\.)?(default_rng|RandomState|Random|SeedSequence|PRNGKey|PCG64)"
)
_SEED_KEYWORDS = re.compile(r"i?seeds?|random_(state|seed)|rng_seed|\.options\.RNG")
_STATA_DRAWS = re.compile(
    r"\b(r?uniform(int)?|r(normal|binomial|poisson|beta|gamma))\(|\bvce\(boot"
    r"|^(qui\w* )?(bootstrap|bsample|simulate|permute|sample|drawnorm|boottest|ritest|mi impute)\b"
)
_STATA_SEEDS = re.compile(r"\bset seed\b|\br?seed\(")
_NOTHING = ("None", "NULL", "NA")


class _Marks(NamedTuple):
    """The lines of a file that set a seed and that draw, and its draws outside any block."""

    seeds: list[int]
    draws: list[int]
    outermost: list[int]


def seeds(package: Package, done: Rerun, trace: Trace) -> tuple[Seeding, ...]:
    study, search = package.study, _Search(package)
    traced: dict[str, tuple[Draw, int]] = {}
    for draw in trace.all(Draw):
        for file, line in draw.site:
            if file not in traced or (traced[file][0].seeded and not draw.seeded):
                traced[file] = draw, line
    finished = {run.script for run in done.runs if run.status == "ok"}

    def of(file: str) -> Seeding:
        if file not in traced:
            return search.from_source(file, file in finished)
        draw, line = traced[file]
        place, seed = package.mention(file, line, traced=True), search.seed(file, line)
        return Seeding(script=file, draw=place, seed=seed, seeded=draw.seeded)

    spare = (file for file in package.code if roles.is_spare(file, study.sources[file]))
    left_out = set(spare) - {script.path for script in study.scripts}
    return tuple(of(file) for file in search.marks if file not in left_out)


class _Search:
    def __init__(self, package: Package) -> None:
        self._package = package
        self.marks = {file: _marks(package, file) for file in (*package.code, *package.stata)}
        self._seeding = [file for file, marks in self.marks.items() if marks.seeds]

    def from_source(self, file: str, finished: bool) -> Seeding:
        own, mention = self.marks[file], self._package.mention
        if not own.draws:
            return Seeding(script=file, seed=mention(file, own.seeds[0]) if own.seeds else None)
        line = own.draws[0]
        seed = self.seed(file, line)
        if seed:
            unseeded = seed.file == file and line in own.outermost and line < (seed.line or 0)
        else:
            # A function may be called from a file that sets a seed, by a way that is not followed.
            unseeded = line in own.outermost or not self._seeding
        # A rerun that went to the end and drew nothing did not take that line.
        seeded = False if unseeded and not finished else None
        return Seeding(script=file, draw=mention(file, line), seed=seed, seeded=seeded)

    def seed(self, file: str, line: int) -> Mention | None:
        """The last one above the line, else one elsewhere in its session, else a later one."""
        own = self.marks[file].seeds
        if above := [each for each in own if each <= line]:
            return self._package.mention(file, above[-1])
        if other := next((each for each in self._before(file) if self.marks[each].seeds), None):
            return self._package.mention(other, self.marks[other].seeds[0])
        return self._package.mention(file, own[0]) if own else None

    def _before(self, file: str) -> Iterator[str]:
        """The files that it runs, those that run it, and what these run first."""
        if not set(self._seeding) - {file}:
            return
        runs, run_by = self._links
        yield from reached([file], runs.__getitem__)[1:]
        chain = reached([file], run_by.__getitem__)
        for master in chain[1:]:
            yield master
            earlier = takewhile(lambda other: other not in chain, runs[master])
            yield from reversed(reached(earlier, runs.__getitem__))

    @cached_property
    def _links(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        package, graph = self._package, ScriptGraph(self._package.study.sources)
        runs: dict[str, list[str]] = {file: [] for file in self.marks}
        run_by: dict[str, list[str]] = {file: [] for file in self.marks}
        for file in package.code:
            named = dict.fromkeys((*graph.started[file], *sorted(graph.uses[file])))
            runs[file] += (other for other in named if other in package.code)
        for use in package.uses:
            if use.file in package.stata and use.name.lower().endswith(".do"):
                runs[use.file] += (f for f in package.meant_by(use.path, use.file) if f in runs)
        for file, others in runs.items():
            for other in others:
                run_by[other].append(file)
        return runs, run_by


def _marks(package: Package, file: str) -> _Marks:
    found = _Marks([], [], [])
    for line, text in package.stata.get(file, ()):
        if _STATA_SEEDS.search(text):
            found.seeds.append(line)
        if _STATA_DRAWS.search(text):
            found.draws.append(line)
    for terms, depth, indent in package.code.get(file, ()):
        calls = [term for term in walk(terms) if term.is_call]
        draws = [c.line for c in calls if _DRAWS.fullmatch(c.names[0]) and "seed" not in c.text]
        found.seeds.extend(terms[0].line for call in calls if _sets_seed(call))
        found.draws.extend(draws)
        if not (depth or indent or any(call.text == "function" for call in calls)):
            found.outermost.extend(draws)
    return found


def _sets_seed(call: Term) -> bool:
    given = [keyword for keyword, terms in call.given() if terms[0].text not in _NOTHING]
    by_keyword = call.text != "function" and any(map(_SEED_KEYWORDS.fullmatch, given))
    return by_keyword or bool(given and _SEEDS.fullmatch(call.names[0]))
