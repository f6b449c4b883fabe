"""Survey a study, and get the interpreters that it needs. Only this step uses the network."""

import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from replaudit.refusal import Refusal
from replaudit.result import Remark
from replaudit.sandbox import interpreters
from replaudit.sandbox.cache import Progress
from replaudit.sandbox.interpreters import Interpreter
from replaudit.sandbox.isolation import Isolation
from replaudit.sandbox.options import Options
from replaudit.study.folder import Study
from replaudit.study.survey import Survey, survey

MAX_PACKAGES = 300
_PARSE_SECONDS = 120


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
        with tempfile.TemporaryDirectory(prefix="replaudit-") as temporary:
            isolation = Isolation(bubblewrap, {}, Path(temporary), options.output)
            return _run_parser(r, isolation, script, request)

    found = survey(study, run_r)
    cached = {"R": interpreters.cached_r, "Python": interpreters.cached_python}
    for language, packages in found.packages.items():
        if language in chosen:
            continue
        if len(packages) > MAX_PACKAGES:
            raise Refusal(
                f"The study loads {len(packages)} {language} packages, and at most {MAX_PACKAGES} "
                "are installed. Name an interpreter that has them with --python or --rscript."
            )
        chosen[language] = cached[language](packages, progress)
    for language in {script.language for script in study.scripts} & {"Shell", "Make"}:
        chosen[language] = interpreters.driver(language, progress)
    return Prepared(found, chosen, (), bubblewrap)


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
