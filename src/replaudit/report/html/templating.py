"""The templates that pages are drawn from, in which a study's text stays text."""

from base64 import b64encode
from hashlib import sha256
from importlib.metadata import version

from jinja2 import (
    ChoiceLoader,
    Environment,
    FileSystemBytecodeCache,
    PackageLoader,
    StrictUndefined,
)
from markupsafe import Markup

from replaudit.report import folding, wording
from replaudit.words.grammar import counted


def environment(*packages: str) -> Environment:
    """With the report's templates, and those of some other `packages`."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(each) for each in (*packages, __package__)]),
        bytecode_cache=FileSystemBytecodeCache(pattern=f"replaudit-{version('replaudit')}-%s"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": counted, "thousands": "{:,}".format}
    templates.filters["alike"] = folding.alike
    templates.globals["wording"] = wording
    return templates


def inlined(templates: Environment, **files: str) -> dict[str, str]:
    """Each style or script, and as `NAME_digest` what a content security policy calls it."""
    found: dict[str, str] = {}
    for name, file in files.items():
        # It is given no audit, so no text of a study can enter it.
        text = templates.get_template(file).render()
        found[name] = Markup(text)
        found[f"{name}_digest"] = b64encode(sha256(text.encode()).digest()).decode()
    return found


def _printable(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return wording.printable(value)
    return value
