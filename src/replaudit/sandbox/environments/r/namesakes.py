"""Whether a public package is another's work than the one that a study takes from an address.

Many packages reach CRAN after a study has used them, and many move to another owner. Far fewer
share a name by chance, so it takes evidence to leave one out.
"""

import re

from replaudit.languages.r.imports import BASE
from replaudit.languages.r.language import R
from replaudit.sandbox.environments.r import descriptions
from replaudit.sandbox.environments.r.plan import Library
from replaudit.sandbox.environments.request import Request
from replaudit.study.inputs.text import head

_EXPORTS = re.compile(r"^\s*export(?:Methods)?\s*\(([^()]*)\)", re.M)
_NAME = re.compile(r"[\w.]+")
_CALL = re.compile(r"(?<![\w.$@:])(?:([\w.]+):::?)?([\w.]+) *\(")
_DEFINITION = re.compile(r"(?<![\w.])([\w.]+) *(?:<-|=) *function\b")
_FORGE = re.compile(r"(?:github|gitlab)\.com/|bitbucket\.org/", re.I)


def is_namesake(name: str, request: Request, library: Library) -> bool:
    about, address = library.about(name), request.addresses.get(name.lower())
    if not (about and address) or address.is_home_of(about.version, *about.credits):
        return False
    sources = request.study.sources.values() if request.study else ()
    lines = (line for each in sources if each.language == R.name for line in each.lines)
    code = "\n".join(line.partition("#")[0] for line in lines)
    calls = set(_CALL.findall(code))
    its_own = {function for package, function in calls if package == name}
    unplaced = {function for package, function in calls if not package}
    unplaced.difference_update(
        _DEFINITION.findall(code),
        *(_exports(other, library) for other in (request.packages | BASE) - {name}),
    )
    exports = _exports(name, library)
    if exports & (its_own | unplaced):
        return False
    has_another_home = _FORGE.search(about.credits[0])
    return bool(has_another_home or (exports and its_own) or not address.owner)


def _exports(name: str, library: Library) -> set[str]:
    """Those that its NAMESPACE lists by name."""
    path = library.added[name].path if name in library.added else library.folder / name
    is_archive = path.is_file()
    text = descriptions.text_in(path, name, "NAMESPACE") if is_archive else head(path / "NAMESPACE")
    return {each for listed in _EXPORTS.findall(text) for each in _NAME.findall(listed)}
