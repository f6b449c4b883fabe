"""Programs that the study starts: installers do nothing, and its own scripts are traced."""

from __future__ import annotations

import os
import re
import shlex
import sys
from typing import Any

from ...lineage.calls import Call, follows
from ...recording import places
from .. import ending, path_search
from ..failing import skipped_lines
from ..mending import answer, log, mends

_PREFIX = r"""\s*(sudo\s+)?["']?(\S*/)?"""
_INSTALLER = re.compile(
    _PREFIX + r"""(\S+["']?\s+-m\s+|uv\s+)?(pip[\d.]*|conda|mamba|micromamba|apt|apt-get|brew)"""
    r"(\s+-\S+)*\s+(install|uninstall|update|upgrade|remove|download)\b"
)
_DOWNLOADER = re.compile(_PREFIX + r"(wget|curl|gdown|kaggle|git\s+clone|pip[\d.]*|conda)(\s|$)")
_PAUSE = re.compile(r"\s*(pause|cls)\s*$")
_CHORE = re.compile(
    _PREFIX + r"(cat|cd|chmod|clear|cp|date|echo|git|gunzip|gzip|ls|mkdir|mv|pwd|rm|tar|touch|true"
    r"|uname|unzip|wc|which|zip|dot|\w*latex|latexmk|bibtex|pip3?|head|tail|grep|tee|du|df|free"
    r"|nvidia-smi|wget|curl|python[\d.]* -m pip)(\s|$)"
)
_SHIMMED = re.compile(
    r"\s*(\w+=\S*\s+)*(python[\d.]*|Rscript|bash|sh|make|jupyter|papermill|quarto)(\s|$)"
)
_SEPARATOR = re.compile(r"(&&|\|\||[;\n])")
_OWN_PYTHON = re.compile(
    r"""(^|[;&|\n])(\s*(["']?)""" + re.escape(sys.executable) + r"""\3)(?=\s)"""
)


def _note_untraced(command: str) -> None:
    shims = "REPLAUDIT_LAUNCH_PYTHON" in os.environ
    unquoted = re.sub(r"""(?<=\s)("[^"]*"|'[^']*')|\d?>&\d""", "_", command)
    for part in filter(str.strip, re.split(r"[;&|\n]+", unquoted)):
        if not (_CHORE.match(part) or _OWN_PYTHON.match(part) or (shims and _SHIMMED.match(part))):
            places.gap(
                f"The program {part.split()[0]} is not traced. "
                "If it runs one of the study's scripts, that was not checked."
            )


def _is_skipped(command: str, downloads: bool) -> bool:
    patterns = (_INSTALLER, _PAUSE, _DOWNLOADER) if downloads else (_INSTALLER, _PAUSE)
    if not any(pattern.match(command) for pattern in patterns):
        return False
    log(f"The command `{command.strip()[:200]}` was skipped, as the run has no network or screen.")
    return True


def shell_command(command: str, downloads: bool = False) -> str:
    """A shell command as it is to be run. With `downloads`, those are skipped too."""
    parts = _SEPARATOR.split(path_search.with_unmounted(command))
    command = "".join(" true " if _is_skipped(part, downloads) else part for part in parts)
    _note_untraced(command)
    return _OWN_PYTHON.sub(lambda found: f"{found[0]} {shlex.quote(places.LAUNCHER)}", command)


def _words(command: Any) -> list[str]:
    words = [path_search.with_unmounted(os.fsdecode(word)) for word in command]
    if _is_skipped(" ".join(words), downloads=False):
        return [sys.executable, "-c", ""]
    if words[0] == sys.executable:
        return [words[0], places.LAUNCHER, *words[1:]]
    _note_untraced(shlex.join(words))
    return words


@mends("subprocess", "run call check_call check_output Popen getoutput getstatusoutput")
@mends("posix nt os", "system popen")
def start_program(call: Call) -> None:
    holder: Any = call.args or call.kwargs
    key = 0 if call.args else next((k for k in ("args", "cmd", "command") if k in holder), None)
    command = None if key is None else holder[key]
    if isinstance(command, str):
        holder[key] = shell_command(command).strip()
    elif isinstance(command, (list, tuple)) and command:
        holder[key] = _words(command)
    elif command:
        _note_untraced(os.fsdecode(command))


@mends("posix nt os", "execv execvp execl execlp spawnl spawnv posix_spawn")
def replace_process(call: Call) -> None:
    places.gap(f"The program that {call.name}() starts is not traced.")


@mends("posix nt os", "_exit")
def leave_at_once(call: Call) -> None:
    skipped_lines.note_exit((frame, frame.f_lineno) for frame in places.study_frames()[::-1])
    ending.end(os.getpid())


@mends("pip", "main")
def install(call: Call) -> None:
    log("pip was not run, as packages are installed before the study starts.")
    answer(call, 0)


@follows("subprocess", "Popen", always=True)
def watch_script(call: Call) -> None:
    child, words = call.result, call.result.args
    command = words if isinstance(words, str) else " ".join(map(str, words))
    if places.LAUNCHER in command or _SHIMMED.match(command):
        ending.watch_child(lambda: child.poll() is not None)
