"""The commands that a Makefile would run. `make --dry-run` itself runs code, so it is not asked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

_VARIABLE = re.compile(r"(?:export +)?([\w.-]+) *[:?+]*= *(.*)")
_RULE = re.compile(r"([^\t:=#][^:=#]*?)&?::?([^=;]*)(?:;(.*))?")
_USE = re.compile(r"\$[({]([\w.-]+)[)}]|\$\(wildcard ([^()]*)\)")
_COMPUTED = re.compile(r"[%*$)}]")
_PLAIN_FILE = re.compile(r"[\w./-]*\w\.[A-Za-z]\w{0,7}")
# With these, make may have rules and files that the text does not show.
_HIDES = re.compile(
    r"\s*(?:-?include|vpath|VPATH|ifn?eq|ifn?def|\.DEFAULT\b|%\s*:|\.\w+\.\w+:)|.*\$\(eval"
)
_GOALS = ("all", "reproduce", "replicate", "run", "analysis", "results")
_DEEPEST, _LONGEST = 50, 10_000


@dataclass
class _Rule:
    needs: list[str] = field(default_factory=list)
    recipe: list[str] = field(default_factory=list)


class Makefile:
    def __init__(self, lines: Sequence[str]) -> None:
        self._variables = {"MAKE": "make"}
        self._rules: dict[str, _Rule] = {}
        self._is_whole = not any(map(_HIDES.match, lines))
        current: list[_Rule] = []
        for line in "\n".join(lines).replace("\\\n", " ").split("\n"):
            bare = line.partition("#")[0].rstrip()
            if line.startswith("\t"):
                for rule in current:
                    rule.recipe.append(line.lstrip("\t @-+"))
            elif variable := _VARIABLE.fullmatch(bare):
                self._variables[variable[1]] = self._expanded(variable[2])
            elif head := _RULE.fullmatch(self._expanded(bare)):
                current = [self._rules.setdefault(name, _Rule()) for name in head[1].split()]
                for rule in current:
                    rule.needs += head[2].split()
                    rule.recipe += filter(None, [head[3]])

    @property
    def default(self) -> str:
        first = next((name for name in self._rules if name[0] != "." and "%" not in name), "")
        return self._variables.get(".DEFAULT_GOAL", first)

    def goals(self) -> list[str]:
        """The targets that may stand for the whole study."""
        return list(dict.fromkeys([self.default, *(g for g in _GOALS if g in self._rules)]))

    def commands(self, goal: str) -> list[str]:
        return list(self._commands(goal, set(), 0))

    def inputs(self, goal: str) -> list[str]:
        """The files that a goal needs, and that no rule makes."""
        needed: set[str] = set()
        list(self._commands(goal, needed, 0))
        # A target that is computed, or has a pattern, may stand for any file that ends as it does.
        computed = filter(_COMPUTED.search, self._rules)
        endings = tuple(_COMPUTED.split(name)[-1] for name in computed)
        unmade = (name for name in needed - self._rules.keys() if not name.endswith(endings))
        return sorted(filter(_PLAIN_FILE.fullmatch, unmade)) if self._is_whole else []

    def _commands(self, target: str, seen: set[str], depth: int) -> Iterator[str]:
        if target in seen or depth > _DEEPEST or len(seen) > _LONGEST:
            return
        seen.add(target)
        rule = self._rule_for(target)
        for need in rule.needs:
            yield from self._commands(need, seen, depth + 1)
        first = next(iter(rule.needs), "")
        automatic = {"$@": target, "$^": " ".join(rule.needs), "$<": first}
        automatic |= {"$(<F)": first.rpartition("/")[2], "$(<D)": first.rpartition("/")[0]}
        for line in map(self._expanded, rule.recipe):
            line = re.sub(r"(?<!\$)\$[({]\w+[)}]", "", line)
            for name, value in automatic.items():
                line = line.replace(name, value)[:_LONGEST]
            if again := re.fullmatch(r"make ([\w ]+)", line.strip()):
                for goal in again[1].split():
                    yield from self._commands(goal, seen, depth + 1)
            else:
                yield line

    def _rule_for(self, target: str) -> _Rule:
        own = self._rules.get(target, _Rule())
        for pattern, rule in () if own.recipe else self._rules.items():
            before, wild, after = pattern.partition("%")
            if wild and (before or after) and target.startswith(before) and target.endswith(after):
                stem = target.removeprefix(before).removesuffix(after)
                needs = [need.replace("%", stem) for need in rule.needs]
                return _Rule(needs + own.needs, [line.replace("$*", stem) for line in rule.recipe])
        return own

    def _expanded(self, text: str) -> str:
        def value(use: re.Match[str]) -> str:
            return use[2] or self._variables.get(use[1], use[0])

        return _USE.sub(value, _USE.sub(value, text, 100)[:_LONGEST], 100)[:_LONGEST]
