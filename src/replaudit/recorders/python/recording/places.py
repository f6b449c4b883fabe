"""Where the study is: its file and line, its callers, and the passes of its loops."""

from __future__ import annotations

import os
import sys
import threading
import weakref
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any, Callable, TypeVar, cast

from .writer import trace

RECORDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
LAUNCHER = os.path.join(RECORDER, "launch.py")
ROOT = os.path.realpath(os.environ.get("REPLAUDIT_ROOT", "."))
_PACKAGE = __name__.rsplit(".", 2)[0]
REPEATS = 20
FAILED = "the statement that failed"

Hook = TypeVar("Hook", bound=Callable[..., Any])

originals: dict[str, str] = {}
"""The study's files, by the copies that are read in their place."""

stale_cause: tuple[str, int] | None = None
"""The place of a failure, while a statement runs that uses what the failure left stale."""
has_drawn = False
"""Whether a draw was made that no seed fixes."""
has_stale_file = False
"""Whether a stale file was read. Only its rows are followed, so any later output may rest on it."""


class _Job(threading.local):
    place: Any = None
    """In a worker, the place that sent the current call."""
    frame: FrameType | None = None
    """The frame that started the study's code. A forked worker has its parent's below it."""
    call: Any = None
    """The innermost call that the study is making."""


job = _Job()


class RemoteFunction:
    """A function of the recorder's, which loads the recorder wherever it is unpickled."""

    def __init__(self, module: str, name: str, tracing: bool = True) -> None:
        """Without `tracing`, only that module is loaded."""
        self._module, self._name, self._tracing = module, name, tracing

    def __call__(self, *args: Any) -> Any:
        return getattr(sys.modules[self._module], self._name)(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        first = "runtime.running" if self._tracing else "recording"
        loaded = f"__import__('sys').modules.get('{_PACKAGE}.{first}')"
        load = f"__import__('runpy').run_path({LAUNCHER!r})['load']({first!r})"
        start = f"({loaded} or {load})" + (".install() or" if self._tracing else " and")
        module = f"__import__('importlib').import_module({self._module!r})"
        return eval, (f"{start} {module}.{self._name}", {})


def relative(path: str) -> str:
    real = os.path.realpath(path)
    real = originals.get(real, real)
    inside = real.startswith(ROOT + os.sep)
    return (os.path.relpath(real, ROOT) if inside else real).replace(os.sep, "/")


@lru_cache(maxsize=None)
def study_file(path: str) -> str | None:
    """The name in the trace of one of the study's own source files."""
    if path.startswith(("<", RECORDER)) or not os.path.isfile(path):
        return None
    name = relative(path)
    return None if os.path.isabs(name) or "site-packages/" in name else name


def file_of(code: CodeType) -> str | None:
    # Code that was sent to a worker may have lost its file's name, which its sites still have.
    if code.co_filename.startswith("<dynamic"):
        return next((c.file for c in code.co_consts if hasattr(c, "file")), None)
    return study_file(code.co_filename)


def is_study(function: Any) -> bool:
    if isinstance(function, type):
        function = getattr(function, "__init__", None)
    code = getattr(function, "__code__", None)
    return isinstance(code, CodeType) and file_of(code) is not None


class Loop:
    """One run of a loop. It runs for as long as something holds it, however it is left."""

    def __init__(self) -> None:
        self.id = 0
        self.passes = 0
        self.frame = 0
        self.line = 0
        self.repeats: dict[tuple[str, str, int], tuple[int, int]] = {}
        self.tallies: dict[Any, Any] = {}
        _loops[weakref.ref(self, _loops.pop)] = None

    def advance(self, frame: FrameType) -> None:
        self.passes += 1
        self.frame = id(frame)
        if not self.line:
            self.line = frame.f_lineno


_loops: dict[weakref.ref[Loop], None] = {}
_recorded: set[tuple[Any, ...]] = set()


def _stack() -> list[FrameType]:
    """The frames that are not the recorder's, innermost first."""
    frames = []
    frame: FrameType | None = sys._getframe(2)
    last = job.frame
    while frame is not None and frame is not last:
        # Reading a frame's code would call the audit hook, so its module is tried first.
        if not str(frame.f_globals.get("__package__")).startswith(_PACKAGE):
            frames.append(frame)
        frame = frame.f_back
    return frames


def study_frames() -> list[FrameType]:
    return [frame for frame in _stack() if file_of(frame.f_code)]


def study_frame() -> FrameType:
    frame = sys._getframe(1)
    while frame.f_back is not None and not file_of(frame.f_code):
        frame = frame.f_back
    return frame


def _spot(frame: FrameType) -> tuple[str, int]:
    return file_of(frame.f_code) or "", frame.f_lineno


def here() -> tuple[str, int]:
    return _spot(study_frame())


def call_path() -> tuple[tuple[str, int], ...]:
    """The place with the calls that led to it."""
    return tuple(map(_spot, study_frames()[:9]))


def calling_packages() -> set[str]:
    """The libraries that called back into the study's code, on the way here."""
    return {
        str(frame.f_globals.get("__name__")).partition(".")[0]
        for frame in _stack()
        if not file_of(frame.f_code)
    }


def running_loops(frames: list[FrameType]) -> list[tuple[Loop, FrameType]]:
    loops = [ref() for ref in list(_loops)]
    outermost_first = [(id(frame), frame) for frame in frames[::-1]]
    return [
        (loop, frame)
        for key, frame in outermost_first
        for loop in loops
        if loop and loop.frame == key
    ]


def place() -> dict[str, Any]:
    frames = study_frames()
    sent: dict[str, Any] = job.place or {}
    if not frames:
        return sent
    passes: list[list[int]] = list(sent.get("passes", ()))
    senders = [(sent["file"], sent["line"]), *sent["callers"]] if "file" in sent else []
    for loop, frame in running_loops(frames):
        if not loop.id:
            callers = [*map(_spot, frames[frames.index(frame) + 1 :]), *senders][:8]
            loop.id = trace.event(
                "loop", file=_spot(frame)[0], line=loop.line, callers=callers, passes=passes
            )
        passes.append([loop.id, loop.passes])
    file, line = _spot(frames[0])
    callers = [*map(_spot, frames[1:9]), *senders][:8]
    return {"file": file, "line": line, "callers": callers, "passes": passes}


def loop_in(frame: int) -> Loop | None:
    """The only loop that runs in the frame of this identity."""
    loops = [loop for loop in (ref() for ref in list(_loops)) if loop and loop.frame == frame]
    return loops[0] if len(loops) == 1 else None


def is_stale() -> bool:
    return bool(stale_cause) or has_stale_file


def record(event: str, at: dict[str, Any] | None = None, /, **fields: Any) -> int:
    """`at` is the present place, if the caller has it."""
    global has_drawn
    has_drawn |= event == "draw" and not fields.get("seeded")
    if stale_cause:
        fields.update(digest=None, table=None, resample=None, part=None)
    if event == "write":
        fields["stale"] = is_stale()
    # A measure that reduces nothing is an operator's, and no call's.
    is_called = event in ("fit", "predict", "measure") and fields.get("reduction") != "none"
    call = job.call if is_called else None
    if call:
        fields["chosen"] = sorted(
            {*fields.get("chosen", ()), *call.chosen(fields.get("terms") or ())}
        )
    number = trace.event(event, **{**(at or place()), **fields})
    if call:
        call.events += ((event, bool(fields.get("search")), number),)
    return number


class RepeatCounter:
    """Counts an event at this place in the innermost loop, so that long loops can write less."""

    def __init__(self, kind: str) -> None:
        frames = study_frames()
        loops = running_loops(frames)
        self._seen = loops[-1][0].repeats if loops else {}
        self._key = (kind, *_spot(frames[0])) if frames else (kind, "", 0)
        self._count, self.last = self._seen.get(self._key, (0, 0))
        self.in_loop = bool(loops or (job.place and job.place.get("passes")))
        self.enough = self._count >= REPEATS

    def note(self, identity: int) -> int:
        self._seen[self._key] = (self._count + 1, identity)
        return identity


def record_once(event: str, **fields: Any) -> None:
    """Write only the first event of this kind, and with these fields, at the present place."""
    key = (event, *fields, *here())
    if key not in _recorded:
        _recorded.add(key)
        record(event, **fields)


def gap(message: str) -> None:
    record_once("gap", message=message)


def fault(error: BaseException, during: str = "this line") -> None:
    """Turn a fault of the recorder's into a gap. Nothing may reach the study from here."""
    try:
        gap(f"The recorder could not follow {during}: {type(error).__name__}: {error}"[:300])
    except (OSError, OverflowError, RecursionError):
        return


def shielded(hook: Callable[..., None]) -> Callable[..., None]:
    """Wrap a part of the recorder, so that a fault in it is a gap and the study goes on."""

    def guarded(*args: Any) -> None:
        try:
            hook(*args)
        except Exception as error:
            fault(error)

    return guarded


def passing(hook: Hook) -> Hook:
    """As `shielded`, for a method that is shown a value of the study's and must give it back."""

    def guarded(owner: Any, *shown: Any) -> Any:
        try:
            return hook(owner, *shown)
        except Exception as error:
            fault(error)
            return shown[-1] if shown else None

    return cast(Hook, guarded)
