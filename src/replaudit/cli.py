"""The commands. Each imports what it needs late, so that `--help` is quick."""

import io
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from replaudit.pipeline import crashes, own_process

if TYPE_CHECKING:
    from rich.console import Console

    from replaudit.result import Audit

EXIT_STATUS = {"clean": 0, "faults": 1, "refused": crashes.STATUS, "incomplete": 3}


class _Program(typer.Typer):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        own_process.set_up()
        return super().__call__(*args, **kwargs)


class _Commands(TyperGroup):
    """Status 1 means faults, and it is also what Python gives for any exception."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.Exit:
            raise
        except (KeyboardInterrupt, SystemExit) as ending:
            _announce_notes(ending)
            # This is how rich ends when its reader has gone.
            if getattr(ending, "code", None) != 1:
                raise
            crashes.announce("Its output was closed before the end. Send it to a file instead.")
        except BaseException as error:
            # A slip in the options is typer's to show.
            if hasattr(error, "format_message"):
                raise
            crashes.announce(crashes.explained(error))
            _announce_notes(error)
        finally:
            crashes.flush(sys.stderr)
        raise typer.Exit(crashes.STATUS)


def _announce_notes(ending: BaseException) -> None:
    """A library's notes may quote the study's data."""
    for note in getattr(ending, "__notes__", ()):
        if isinstance(note, crashes.Advice):
            crashes.announce(note)


app = _Program(
    cls=_Commands,
    help="Rerun a study in a sandbox, and trace the rows behind each fit, prediction and score.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"replaudit {version('replaudit')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    pass


def _size(text: str) -> int:
    from replaudit.study.inputs.settings import size

    try:
        return size(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


Papers = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="The paper, or an appendix. Repeat it for several."),
]
Python = Annotated[
    Path | None, typer.Option(metavar="EXE", help="Use this Python and its packages.")
]
Rscript = Annotated[
    Path | None, typer.Option(metavar="EXE", help="Use this Rscript and its packages.")
]
Timeout = Annotated[
    float | None,
    typer.Option(metavar="S", min=0.1, help="Seconds for each script.", show_default="3600"),
]
Memory = Annotated[
    int | None,
    typer.Option(metavar="SIZE", parser=_size, help="Memory for each script, such as 8G."),
]
NoRun = Annotated[
    bool, typer.Option("--no-run", help="Only compare the paper with the shipped outputs.")
]
NoRecheck = Annotated[
    bool,
    typer.Option("--no-recheck", help="Skip the blind reruns, and the corrections of numbers."),
]
BlindSeconds = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS",
        min=0,
        help="Time for running again with test outcomes shuffled. 0 turns that off.",
        show_default="600",
    ),
]
Twice = Annotated[
    bool,
    typer.Option("--twice", help="Run the study twice, to tell unseeded noise from differences."),
]
NoRetry = Annotated[
    bool, typer.Option("--no-retry", help="Never try again with other packages or R's old sampler.")
]
Accept = Annotated[
    bool,
    typer.Option("--accept", help="Let the study's own [[accept]] entries clear their findings."),
]


def _progress() -> AbstractContextManager[Callable[[str], None]]:
    from rich.console import Console

    from replaudit.report.progress import showing_progress

    return showing_progress(Console(stderr=True))


def _console() -> "Console":
    from rich.console import Console

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    return Console()


def _say(words: str) -> None:
    from replaudit.report.wording import printable

    _console().out(printable(words), highlight=False)


def _summarise(result: "Audit", folder: Path) -> None:
    from replaudit.report.exports.files import REPORT
    from replaudit.report.terminal import summarise

    summarise(result, folder / REPORT, _console())


def _anchored(program: Path | None) -> str | None:
    """A worker may stand in another folder. A bare name is looked up on its own PATH."""
    if program is None:
        return None
    return str(program.absolute() if len(program.parts) > 1 or program.exists() else program)


@app.command()
def audit(
    study: Annotated[
        Path, typer.Argument(help="A replication folder, its zip, or one script. Never changed.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write.", show_default="replaudit-out/STUDY"),
    ] = None,
    paper: Papers = None,
    entry: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SCRIPT",
            help='A script to run, or "SCRIPT ARGUMENTS". Repeat it for several, in order.',
        ),
    ] = None,
    python: Python = None,
    rscript: Rscript = None,
    timeout: Timeout = None,
    memory: Memory = None,
    no_run: NoRun = False,
    no_recheck: NoRecheck = False,
    blind: BlindSeconds = None,
    twice: Twice = False,
    no_retry: NoRetry = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the first script that had not ended.")
    ] = False,
    accept: Accept = False,
    no_sandbox: Annotated[
        bool,
        typer.Option(
            "--no-sandbox", help="Run the study with your rights. For your own code only."
        ),
    ] = False,
) -> None:
    """Audit a replication folder.

    Exit status: 0 clean, 1 faults found, 2 bad input or a crash, 3 nothing found but incomplete.
    """
    from replaudit import api
    from replaudit.pipeline import audit_folder

    out = out or audit_folder.default(study)
    with _progress() as progress:
        result = api.audit(
            study,
            out,
            papers=paper or (),
            entries=entry or (),
            python=python,
            rscript=rscript,
            timeout=timeout,
            memory=memory,
            run=not no_run,
            recheck=not no_recheck,
            blind=blind,
            twice=twice,
            retry=not no_retry,
            resume=resume,
            sandbox=not no_sandbox,
            accept=accept,
            progress=progress,
        )
    _summarise(result, out)
    raise typer.Exit(EXIT_STATUS[result.verdict])


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `audit` wrote.")],
    paper: Papers = None,
    study: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Where the study is, if it has moved.")
    ] = None,
    python: Python = None,
    rscript: Rscript = None,
    accept: Accept = False,
) -> None:
    """Analyse a saved audit again, without a rerun.

    Exit status: as for `audit`.
    """
    from replaudit.pipeline.steps import run_report
    from replaudit.sandbox.options import Options

    folder = folder.parent if folder.name == "audit.json" and folder.is_file() else folder
    options = Options(python=python, rscript=rscript)
    with _progress() as progress:
        result, obstacle = run_report(folder, paper or (), study, options, progress, accept)
    _summarise(result, folder)
    if obstacle:
        _say(f"Redrawn from audit.json, and not analysed again. {obstacle}")
    raise typer.Exit(EXIT_STATUS[result.verdict])


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(help="The earlier audit's folder, or its audit.json.")],
    new: Annotated[Path, typer.Argument(help="The audit of the resubmission.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the changes as JSON.")] = False,
) -> None:
    """Compare two audits, as for a resubmission.

    Exit status: 0 clean, 1 faults remain, 2 bad input or a crash, 3 not all was checked.
    """
    import msgspec

    from replaudit import api
    from replaudit.report.diff.changes import compare
    from replaudit.report.diff.terminal import show

    before, after = api.load(old), api.load(new)
    changes = compare(before, after)
    if as_json:
        typer.echo(msgspec.json.encode(changes))
    else:
        show(changes, before, after, _console())
    raise typer.Exit(EXIT_STATUS[changes.verdict])


@app.command()
def batch(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder of packages, each a folder or a zip.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write.", show_default="replaudit-out/DIR"),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Audits at a time.", show_default="one a core"),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    python: Python = None,
    rscript: Rscript = None,
    timeout: Timeout = None,
    memory: Memory = None,
    no_run: NoRun = False,
    no_recheck: NoRecheck = False,
    blind: BlindSeconds = None,
    twice: Twice = False,
    no_retry: NoRetry = False,
    accept: Accept = False,
) -> None:
    """Audit every package in a folder, and write an index. Run it again to resume.

    Exit status: 0 all clean, 1 faults in some, 2 bad input or a crash, 3 some not fully checked.
    """
    from replaudit.batch import index
    from replaudit.batch.job import Conditions
    from replaudit.batch.running import run_batch
    from replaudit.pipeline import audit_folder

    if twice and no_run:
        raise typer.BadParameter("--twice and --no-run exclude each other")
    if jobs and scheduler:
        raise typer.BadParameter("--jobs and --scheduler exclude each other")
    conditions = Conditions(
        python=_anchored(python),
        rscript=_anchored(rscript),
        timeout=timeout,
        memory=memory,
        run=not no_run,
        recheck=not no_recheck,
        blind=blind,
        twice=twice,
        retry=not no_retry,
        accept=accept,
    )
    out = out or audit_folder.default(folder)
    with _progress() as progress:
        rows = run_batch(folder, out, conditions, jobs, scheduler, progress)
    _say(index.tally(rows))
    _say(f"Index: {out / index.PAGE}")
    if crashed := [row for row in rows if row.status == "crashed"]:
        crashes.announce(f"The audit of {crashed[0].package!r} crashed. {crashed[0].summary}")
        raise typer.Exit(crashes.STATUS)
    raise typer.Exit(EXIT_STATUS[index.verdict(rows)])


@app.command()
def schema() -> None:
    """Print the JSON Schema of audit.json."""
    from replaudit.report.exports.schema import render

    typer.echo(render(), nl=False)


@app.command()
def rules(
    rule: Annotated[str | None, typer.Argument(metavar="[ID]", help="A rule to explain.")] = None,
) -> None:
    """List the rules, or explain one."""
    from rich.console import Console
    from rich.markdown import Markdown

    from replaudit.report import manual

    sections = manual.sections()
    if rule is None:
        text = "\n".join(f"- `{name}`: {manual.summary(body)}" for name, body in sections.items())
    elif rule in sections:
        text = f"## {rule}\n\n{sections[rule]}"
    else:
        raise typer.BadParameter(f"{rule} is no rule. `replaudit rules` lists them.")
    Console().print(Markdown(text, hyperlinks=False))


@app.command()
def doctor() -> None:
    """Check that this machine can run audits."""
    from replaudit.sandbox.doctor import checks

    found = checks()
    for check in found:
        typer.echo(f"{check.status:<7}{check.name}: {check.detail}")
    raise typer.Exit(0 if all(each.ok for each in found if each.vital) else EXIT_STATUS["refused"])
