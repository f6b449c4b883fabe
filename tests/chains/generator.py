"""Draw chains, and write the scripts that run them."""

import re
from dataclasses import dataclass
from textwrap import dedent, indent

from chains.tables import PAIRS, SCALE

CHOICES = {
    "key": ("g", "k", "x"),
    "group": ("g", "k"),
    "number": ("k", "x"),
    "value": ("y", "z"),
    "letter": ("a", "b", "c"),
    "cut": ("1", "2"),
    "few": ("1", "2", "3"),
    "many": ("5", "6", "8"),
    "flag": ("True", "False"),
    "FLAG": ("TRUE", "FALSE"),
    "how": ("inner", "left", "right", "outer"),
    "verb": ("inner", "left", "right", "full"),
    "scale": (str(SCALE),),
}


@dataclass(frozen=True)
class Chain:
    number: int
    traced: str
    plain: str


def draw_chain(chance, language, number):
    start = language.start.format(pair=chance.randrange(PAIRS), seed=chance.randrange(10**6))
    steps, dialect = [(start, start)], None
    for _ in range(chance.randint(*language.lengths)):
        if dialect is None or chance.random() < 0.3:
            (other,) = chance.choices(language.dialects, [d.weight for d in language.dialects])
            if other is not dialect:
                steps += [(dialect.leave,) * 2] if dialect else []
                steps.append((other.enter,) * 2)
            dialect = other
        step = chance.choice(chance.choice(list(dialect.steps.values())))
        steps.append(_filled(chance, step, CHOICES | language.parts))
    steps += [(dialect.leave,) * 2, (f"report({number}, d)",) * 2]
    traced, plain = ("\n".join(filter(None, side)) for side in zip(*steps, strict=True))
    return Chain(number, traced.replace("; ", "\n"), plain.replace("; ", "\n"))


def written_chain(code, number):
    code = f"{dedent(code).strip()}\nreport({number}, d)"
    return Chain(number, code, code)


def _filled(chance, step, choices):
    chosen = {name: chance.choice(options) for name, options in choices.items()}

    def fill(code):
        return re.sub(r"<(\w+)>", lambda match: fill(chosen[match[1]]), code)

    return tuple(map(fill, (step, step) if isinstance(step, str) else step))


def _opening(language, wanted, fitting):
    reads = [language.read.format(name=f"{name}{pair}") for pair in range(PAIRS) for name in "de"]
    return "\n".join([f"wanted = {wanted}", f"fitting = {fitting}", language.prelude, *reads, ""])


def plain_script(language, chains, wanted):
    """Runs chains until `wanted` of them have ended with rows to compare."""
    bodies = (language.attempt.format(body=indent(chain.plain, " " * 8)) for chain in chains)
    return _opening(language, wanted, fitting=0) + "\n".join(bodies) + "\n"


def traced_script(language, chains):
    """The script, and the chain that ends on each line. Every other chain is in a function."""
    lines = _opening(language, len(chains), fitting=1).splitlines()
    for chain in chains:
        in_function = language.function.format(body=indent(chain.traced, " " * 4))
        lines += (in_function if chain.number % 2 else chain.traced).splitlines()
    ends = (re.fullmatch(r" *report\((\d+), d\)", line) for line in lines)
    return "\n".join([*lines, ""]), {line: int(end[1]) for line, end in enumerate(ends, 1) if end}
