"""The commands. Each imports what it needs late, so that `--help` is quick."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from replaudit.refusal import Refusal

EXIT_STATUS = {"clean": 0, "faults": 1, "refused": 2, "incomplete": 3}

app = typer.Typer(
    help="Rerun a study in a sandbox, and trace the rows behind each fit, prediction and score.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _size(text: str) -> int:
    from replaudit.study.settings import size

    try:
        return size(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        typer.echo(f"replaudit: {refusal}", err=True)
        raise typer.Exit(EXIT_STATUS["refused"]) from None


@app.command()
def audit(
    study: Annotated[
        Path, typer.Argument(help="A replication folder, its zip, or one script. Never changed.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write.", show_default="replaudit-out/STUDY"),
    ] = None,
    paper: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="The paper, or an appendix. Repeat it for several."),
    ] = None,
    entry: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SCRIPT",
            help='A script to run, or "SCRIPT ARGUMENTS". Repeat it for several, in order.',
        ),
    ] = None,
    python: Annotated[
        Path | None, typer.Option(metavar="EXE", help="Use this Python and its packages.")
    ] = None,
    rscript: Annotated[
        Path | None, typer.Option(metavar="EXE", help="Use this Rscript and its packages.")
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="S", min=0.1, help="Seconds for each script.", show_default="3600"),
    ] = None,
    memory: Annotated[
        int | None,
        typer.Option(metavar="SIZE", parser=_size, help="Memory for each script, such as 8G."),
    ] = None,
    no_run: Annotated[
        bool, typer.Option("--no-run", help="Only compare the paper with the shipped outputs.")
    ] = False,
    no_recheck: Annotated[
        bool, typer.Option("--no-recheck", help="Do not work out what faulty numbers should be.")
    ] = False,
    twice: Annotated[
        bool,
        typer.Option(
            "--twice", help="Run the study twice, to tell unseeded noise from differences."
        ),
    ] = False,
    no_sandbox: Annotated[
        bool,
        typer.Option(
            "--no-sandbox", help="Run the study with your rights. For your own code only."
        ),
    ] = False,
) -> None:
    """Audit a replication folder.

    Exit status: 0 clean, 1 faults found, 2 bad usage or input, 3 nothing found but incomplete.
    """
    from rich.console import Console

    from replaudit import destination
    from replaudit.pipeline import REPORT, run_audit
    from replaudit.progress import showing_progress
    from replaudit.report.terminal import summarise
    from replaudit.sandbox.options import Options

    if twice and no_run:
        raise typer.BadParameter("--twice and --no-run exclude each other")
    options = Options(
        python=python, rscript=rscript, sandboxed=not no_sandbox, run=not no_run, twice=twice
    )
    options = replace(options, timeout=timeout or options.timeout, memory=memory or options.memory)
    options = replace(options, recheck=0) if no_recheck else options
    fixed = [name for name, given in (("timeout", timeout), ("memory", memory)) if given]
    out = out or destination.default(study)
    with _refusals(), showing_progress(Console(stderr=True)) as progress:
        result = run_audit(study, out, options, entry or (), progress, paper or (), fixed)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    summarise(result, out / REPORT, Console())
    raise typer.Exit(EXIT_STATUS[result.verdict])


@app.command()
def rules(
    rule: Annotated[str | None, typer.Argument(metavar="[ID]", help="A rule to explain.")] = None,
) -> None:
    """List the rules, or explain one."""
    from rich.console import Console
    from rich.markdown import Markdown

    from replaudit.rules import manual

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
    """Check that this machine can run audits, and say how to mend what it lacks."""
    from replaudit.sandbox.doctor import checks

    with _refusals():
        found = checks()
    for check in found:
        typer.echo(f"{'ok' if check.ok else 'FAILED':<7}{check.name}: {check.detail}")
    raise typer.Exit(0 if all(check.ok for check in found) else EXIT_STATUS["refused"])
