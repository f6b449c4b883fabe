"""Start a command in confinement, answer its calls, and end all that it leaves behind."""

import os
import select
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from . import confinement, family
from .calls import Call
from .grants import Grants
from .policy import Policy

_NOT_STARTED = 127
_BY_SIGNAL = 128


def main(parent: int, grants: Sequence[str], command: Sequence[str]) -> NoReturn:
    allowed = Grants(*grants)
    policy = Policy(allowed)
    program = policy.compiled()
    signal.signal(signal.SIGIO, lambda *_: None)
    confinement.drop_privileges()
    confinement.prctl(confinement.ADOPT_ORPHANS, 1)
    ours, theirs = socket.socketpair()
    if not (child := os.fork()):
        _become(command, allowed, program, theirs)
    theirs.close()
    status = _BY_SIGNAL + signal.SIGTERM
    try:
        signal.signal(signal.SIGTERM, _stop)
        confinement.prctl(confinement.SIGNAL_AT_PARENTS_DEATH, signal.SIGTERM)
        if os.getppid() == parent:
            status = _serve(child, socket.recv_fds(ours, 1, 1)[1], policy)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    except SystemExit:
        pass
    finally:
        family.end()
    os._exit(status)


def _stop(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit


def _become(
    command: Sequence[str], grants: Grants, program: bytes, warden: socket.socket
) -> NoReturn:
    try:
        os.setsid()
        confinement.prctl(confinement.SIGNAL_AT_PARENTS_DEATH, signal.SIGKILL)
        # Python ignores these, and the command would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        confinement.restrict_files(grants)
        socket.send_fds(warden, [b"."], [confinement.filter_calls(program)])
        os.execv(command[0], list(command))
    except Exception as error:  # Whatever goes wrong, this copy of the warden must not go on.
        print(f"{command[0]} could not be started in the sandbox: {error}", file=sys.stderr)
    os._exit(_NOT_STARTED)


def _serve(child: int, listeners: Sequence[int], policy: Policy) -> int:
    """Gives the command's exit status, as a shell would."""
    woken, waking = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(waking, warn_on_full_buffer=False)
    waiting = select.poll()
    for file in (woken, *listeners):
        waiting.register(file, select.POLLIN)
    while True:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else _BY_SIGNAL - code
        for file, event in waiting.poll():
            if file == woken:
                os.read(woken, 2**16)
            elif event & select.POLLIN:
                # The caller may have been killed since.
                with suppress(FileNotFoundError, InterruptedError):
                    policy.answer(Call(file))
            else:
                waiting.unregister(file)
