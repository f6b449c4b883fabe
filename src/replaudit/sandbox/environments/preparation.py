"""Survey a study, and get the interpreters that it needs. Only this step uses the network."""

import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from replaudit.refusal import Refusal
from replaudit.result import Remark
from replaudit.sandbox.environments import interpreters, provisions
from replaudit.sandbox.environments.cache import Progress
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.r_library import complete_r
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.bubblewrap import Isolation
from replaudit.sandbox.options import Options
from replaudit.study.folder import Study
from replaudit.study.inputs.text import read_lines
from replaudit.study.requirements.declared import requirements
from replaudit.study.source.script import LAUNCHERS
from replaudit.study.source.survey import Survey, survey

MAX_PACKAGES = 300
_PARSE_SECONDS = 120
_INLINE_CODE = {
    "R": re.compile(r"^[^#]*\b(Rscript|R)\s+(-|<|CMD)"),
    "Python": re.compile(r"^[^#]*\bpython[\d.]*\s+(-c|- |<)"),
}
_OLD_SAMPLER = (
    "R's sample() changed in version 3.6. The study may be older, so it ran with the old sampler "
    '(sample.kind = "Rounding").'
)


@dataclass(frozen=True)
class Prepared:
    """`interpreters` has one for each language that will run."""

    survey: Survey
    interpreters: Mapping[str, Interpreter]
    interventions: tuple[Remark, ...]
    bubblewrap: Path | None


def prepare(
    study: Study, bubblewrap: Path | None, options: Options, progress: Progress
) -> Prepared:
    chosen = {}
    if options.python:
        chosen["Python"] = interpreters.users_python(options.python)
    if options.rscript:
        chosen["R"] = interpreters.users_r(options.rscript)

    def run_r(script: Path, request: str) -> str:
        r = chosen.get("R") or interpreters.cached_r((), progress)
        with workspace.scratch() as temporary:
            isolation = Isolation(bubblewrap, {}, temporary, options.output)
            return _run_parser(r, isolation, script, request)

    found = survey(study, run_r)
    drivers = [script for script in study.scripts if script.language in LAUNCHERS]
    lines = [line for script in drivers for line in read_lines(study.root / script.path)]
    inline = [name for name, pattern in _INLINE_CODE.items() if any(map(pattern.match, lines))]
    imports = {**dict.fromkeys(inline, frozenset[str]()), **found.packages}
    imports = {language: names for language, names in imports.items() if language not in chosen}
    installed, remarks = _install(study, imports, bubblewrap, options, progress)
    for language in {script.language for script in drivers}:
        chosen[language] = interpreters.driver(language, progress)
    if options.old_sampler:
        remarks.append(Remark(message=_OLD_SAMPLER))
    return Prepared(found, chosen | installed, tuple(remarks), bubblewrap)


def _install(
    study: Study,
    imports: Mapping[str, frozenset[str]],
    bubblewrap: Path | None,
    options: Options,
    progress: Progress,
) -> tuple[dict[str, Interpreter], list[Remark]]:
    if not imports:
        return {}, []
    listed = requirements(study)
    installed, remarks = {}, list(listed.ignored)
    for language, packages in imports.items():
        declared = listed.r if language == "R" else listed.python
        extras = sorted(name for owner, name in options.extras if owner == language)
        era = options.era if language in options.dated else None
        request = provisions.request(language, packages.union(extras), declared, era)
        if len(request.packages) > MAX_PACKAGES:
            raise Refusal(
                f"The study loads {len(request.packages)} {language} packages, and at most "
                f"{MAX_PACKAGES} are installed. Name an interpreter that has them with --python "
                "or --rscript."
            )
        if language == "R":
            installed[language] = complete_r(request, bubblewrap, progress)
        else:
            installed[language] = interpreters.requested_python(request, progress)
        remarks += provisions.departures(language, request, declared, installed[language])
        if added := [name for name in extras if name not in installed[language].unavailable]:
            message = f"No import names {', '.join(added)}, which a first run showed to be needed."
            remarks.append(Remark(message=message))
    return installed, remarks


def _run_parser(r: Interpreter, isolation: Isolation, script: Path, request: str) -> str:
    arguments = [str(r.executable), "--vanilla", "--default-packages=base", str(script)]
    command = isolation.command(arguments, script.parent, [r], [script.parent], {})
    try:
        done = subprocess.run(
            command.arguments,
            cwd=command.folder,
            env=command.variables,
            input=request.encode(errors="replace"),
            capture_output=True,
            timeout=_PARSE_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise Refusal(
            f"R took more than {_PARSE_SECONDS} s to parse the study's scripts. "
            "If a .R file holds data, give it another ending."
        ) from error
    if done.returncode:
        raise Refusal(
            f"{r.executable} does not run: {done.stderr.decode(errors='replace').strip()[-400:]}. "
            "Name another R with --rscript, or run `replaudit doctor`."
        )
    return done.stdout.decode(errors="replace").replace("\r\n", "\n")
