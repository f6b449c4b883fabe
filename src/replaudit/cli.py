"""The commands. Each imports what it needs late, so that `--help` is quick."""

import re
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
    match = re.fullmatch(r"(\d+\.?\d*) ?([MGT])(?:I?B)?", text.strip().upper())
    if not match or not float(match[1]):
        raise typer.BadParameter("give a size with its unit, such as 8G or 500M")
    return int(float(match[1]) * 1024 ** (2 + "MGT".index(match[2])))


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        typer.echo(f"replaudit: {refusal}", err=True)
        raise typer.Exit(EXIT_STATUS["refused"]) from None


@app.command()
def audit(
    folder: Annotated[Path, typer.Argument(help="The replication folder. It is never changed.")],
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
        typer.Option(metavar="SCRIPT", help="A script to run. Repeat it for several, in order."),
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
    from replaudit.audit import REPORT, run_audit
    from replaudit.progress import showing_progress
    from replaudit.report.terminal import summarise
    from replaudit.sandbox.options import Options

    options = Options(python=python, rscript=rscript, sandboxed=not no_sandbox, run=not no_run)
    options = replace(options, timeout=timeout or options.timeout, memory=memory or options.memory)
    out = out or destination.default(folder)
    with _refusals(), showing_progress(Console(stderr=True)) as progress:
        result = run_audit(folder, out, options, entry or (), progress, paper or ())
    summarise(result, out / REPORT, Console())
    raise typer.Exit(EXIT_STATUS[result.verdict])


@app.command()
def doctor() -> None:
    """Check that this machine can run audits, and say how to mend what it lacks."""
    from replaudit.sandbox.doctor import checks

    with _refusals():
        found = checks()
    for check in found:
        typer.echo(f"{'ok' if check.ok else 'FAILED':<7}{check.name}: {check.detail}")
    raise typer.Exit(0 if all(check.ok for check in found) else EXIT_STATUS["refused"])
