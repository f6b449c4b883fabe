"""Survey a study, and get the interpreters that it needs. Only this step uses the network."""

import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from replaudit.languages.language import Arguments, Language
from replaudit.languages.r.language import R
from replaudit.languages.registry import LANGUAGES
from replaudit.refusal import Refusal
from replaudit.result import Remark
from replaudit.sandbox.environments import interpreters
from replaudit.sandbox.environments.cache import Progress
from replaudit.sandbox.environments.departures import departures
from replaudit.sandbox.environments.installers import INSTALLERS
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.request import Request
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.isolation import Isolation
from replaudit.sandbox.isolation.sandbox import Sandbox
from replaudit.sandbox.options import Options
from replaudit.study.folder import Study
from replaudit.study.requirements.addresses import addresses
from replaudit.study.requirements.declared import requirements
from replaudit.study.requirements.era import NEWEST, stated_day
from replaudit.study.source.script import LAUNCHERS
from replaudit.study.source.survey import Survey, survey

MAX_PACKAGES = 300
_PARSE_SECONDS = 120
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
    sandbox: Sandbox | None


def prepare(
    study: Study, sandbox: Sandbox | None, options: Options, progress: Progress
) -> Prepared:
    chosen = {
        name: INSTALLERS[language].users_own(command)
        for name, language in LANGUAGES.items()
        if (command := options.interpreter(language))
    }

    def interpret(language: Language, arguments: Arguments, text: str) -> str:
        install = INSTALLERS[language].install
        parser = chosen.get(language.name) or install(Request(frozenset()), sandbox, progress)
        with workspace.scratch() as temporary:
            isolation = Isolation(sandbox, {}, temporary, options.output)
            return _run_parser(language, parser, isolation, arguments, text)

    found = survey(study, lambda language: partial(interpret, language))
    drivers = [script for script in study.scripts if script.language in LAUNCHERS]
    lines = [line for script in drivers for line in study.sources[script.path].lines]
    inline = [
        name
        for name, language in LANGUAGES.items()
        if any(re.match(language.shell_command, line) for line in lines)
    ]
    imports = {**dict.fromkeys(inline, frozenset[str]()), **found.packages}
    imports = {language: names for language, names in imports.items() if language not in chosen}
    installed, remarks = _install(study, imports, sandbox, options, progress)
    for language in {script.language for script in drivers}:
        chosen[language] = interpreters.driver(language, progress)
    if options.old_sampler:
        remarks.append(Remark(message=_OLD_SAMPLER))
    return Prepared(found, chosen | installed, tuple(remarks), sandbox)


def _install(
    study: Study,
    imports: Mapping[str, frozenset[str]],
    sandbox: Sandbox | None,
    options: Options,
    progress: Progress,
) -> tuple[dict[str, Interpreter], list[Remark]]:
    if not imports:
        return {}, []
    listed, remarks = requirements(study)
    installed, addressed = {}, addresses(study)
    for language, packages in imports.items():
        installer, declared = INSTALLERS[LANGUAGES[language]], listed[language]
        extras = sorted(name for owner, name in options.extras if owner == language)
        stated = stated_day(study) if language == R.name else None
        era = options.era if language in options.dated else stated.day if stated else None
        era = None if era == NEWEST else era
        version = declared.interpreter.versions if declared.interpreter else ""
        wanted = installer.wanted(packages.union(extras), declared)
        further = wanted - installer.wanted(packages, declared)
        request = Request(
            wanted,
            declared.pins,
            version,
            era,
            study,
            further,
            addressed[language],
            listed=wanted.intersection(declared.packages).difference(addressed[language]),
        )
        if len(request.packages) > MAX_PACKAGES:
            raise Refusal(
                f"The study loads {len(request.packages)} {language} packages, and at most "
                f"{MAX_PACKAGES} are installed. Name an interpreter that has them with --python "
                "or --rscript."
            )
        installed[language] = installer.install(request, sandbox, progress)
        remarks += departures(language, request, declared, installed[language], stated)
        if added := [name for name in extras if name not in installed[language].unavailable]:
            message = f"No import names {', '.join(added)}, which a first run showed to be needed."
            remarks.append(Remark(message=message, for_auditor=True))
    return installed, remarks


def _run_parser(
    language: Language, parser: Interpreter, isolation: Isolation, arguments: Arguments, text: str
) -> str:
    folder = next(each for each in arguments if isinstance(each, Path)).parent
    command = isolation.command([parser.executable, *arguments], folder, [parser], [folder], {})
    try:
        done = command.run(text, _PARSE_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise Refusal(
            f"{language.name} took more than {_PARSE_SECONDS} s to parse the study's scripts. "
            "If one of them holds data, give it another ending."
        ) from error
    if done.returncode:
        error_text = done.stderr.decode(errors="replace").strip()[-400:]
        raise Refusal(
            f"{parser.executable} does not run: {error_text}. "
            f"Name another {language.name} with --{language.option}, or run `replaudit doctor`."
        )
    return done.stdout.decode(errors="replace").replace("\r\n", "\n")
