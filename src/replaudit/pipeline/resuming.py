"""What `--resume` needs: the checkpoints of an unfinished audit, and whether they still hold."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from replaudit.languages.language import RECORDERS
from replaudit.pipeline.crashes import Advice
from replaudit.refusal import CannotResume
from replaudit.sandbox.isolation.workspace import remove
from replaudit.sandbox.options import Options
from replaudit.sandbox.running import checkpoints
from replaudit.study.folder import Study

# Checkpoints hold the study's values, so they lie where an audit is known to hold those.
STORES = Path("logs", "resume")
GO_ON = "Add --resume to the same command to go on."

_FINGERPRINT = "fingerprint.json"


def fingerprint(study: Study, digests: Mapping[str, str], options: Options) -> dict[str, str]:
    """What an earlier audit must share for this one to go on, each under its name in a message."""
    # A release that only mends a crash of the analysis can use what an earlier one traced.
    recorders = sorted(path for ending in ("py", "R") for path in RECORDERS.rglob(f"*.{ending}"))
    traced_by = hashlib.sha256(b"".join(path.read_bytes() for path in recorders))
    parts = {
        "the study's files": sorted(digests.items()),
        "the scripts to run": [(script.path, script.arguments) for script in study.scripts],
        "the choice of --python or --rscript": (options.python, options.rscript),
        "the choice of --no-run or --no-sandbox": (options.run, options.sandboxed),
        "replaudit's tracing": traced_by.hexdigest(),
    }
    # These need more from each script, so they can be given up later, but not taken up.
    parts |= {"the choice of --no-recheck": True} if options.recheck else {}
    parts |= {"the choice of --blind 0": True} if options.blind else {}
    return {name: hashlib.sha256(ascii(part).encode()).hexdigest() for name, part in parts.items()}


@contextmanager
def storing(
    out: Path, prints: Mapping[str, str], resume: bool, progress: Callable[[str], None]
) -> Iterator[Path]:
    """The folder for checkpoints. They outlast any ending but a complete audit."""
    stores = out.resolve() / STORES
    unfinished = _furthest_first(out)
    earlier = next((each for each in unfinished if not _changes(each, prints)), None)
    if resume and unfinished and not earlier:
        changes = " and ".join(_changes(unfinished[0], prints))
        raise CannotResume(
            f"The audit in {out} cannot go on, because of a change in {changes}. "
            "Undo the change, or leave out --resume to start again."
        )
    if not earlier:
        remove(stores)
    # It is easy to forget --resume, so a fresh start leaves the furthest audit's store alone.
    for each in set(stores.glob("*")) - {earlier}:
        remove(each)
    stores.mkdir(parents=True, mode=0o700, exist_ok=True)
    store = earlier if resume and earlier else Path(tempfile.mkdtemp(dir=stores))
    remove(store / _FINGERPRINT)
    (store / _FINGERPRINT).write_text(json.dumps(prints), encoding="ascii")
    try:
        if resume and not earlier:
            progress(f"{out} holds no unfinished audit, so this one starts at the first script")
        elif earlier and not resume:
            progress(f"Starting afresh. With --resume, the unfinished audit in {out} would go on")
        yield store
    except BaseException as error:
        if not is_resumable(out):
            clear(out)
        elif not any(isinstance(note, Advice) for note in getattr(error, "__notes__", ())):
            kept = f"The scripts that had ended are kept in {out / STORES}, with the study's data."
            error.add_note(Advice(f"{kept} {GO_ON}"))
        raise


def is_resumable(out: Path) -> bool:
    return bool(_furthest_first(out))


def clear(out: Path) -> None:
    remove(out / STORES)
    with suppress(OSError):
        (out / STORES).parent.rmdir()


def _furthest_first(out: Path) -> list[Path]:
    stores = (each for each in (out.resolve() / STORES).glob("*") if each.resolve() == each)
    return sorted(filter(checkpoints.count_in, stores), key=checkpoints.count_in, reverse=True)


def _changes(store: Path, prints: Mapping[str, str]) -> list[str]:
    try:
        earlier = dict(json.loads((store / _FINGERPRINT).read_bytes()))
    except (OSError, ValueError, TypeError):
        return ["the files that it kept"]
    return [name for name in prints if earlier.get(name) != prints[name]]
