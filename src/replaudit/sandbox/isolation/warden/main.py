"""Start a command in confinement, answer its calls, and end all that it leaves behind."""

import os
import select
import signal
import socket
import sys
import threading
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
        # A signal would cut an answer short, so the threads that give answers take none.
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        for listener in socket.recv_fds(ours, 1, 1)[1]:
            threading.Thread(target=_serve, args=(listener, policy), daemon=True).start()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        if os.getppid() == parent:
            status = _status_of(child)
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


def _serve(listener: int, policy: Policy) -> None:
    """If this ends by an error, closing the listener fails the calls that would wait for ever."""
    waiting = select.poll()
    waiting.register(listener, select.POLLIN)
    with open(listener, "rb", buffering=0):
        while waiting.poll()[0][1] & select.POLLIN:
            # The caller may have been interrupted or killed since.
            with suppress(FileNotFoundError, InterruptedError):
                policy.answer(Call(listener))


def _status_of(child: int) -> int:
    """The command's exit status, as a shell gives it. Orphans are reaped on the way."""
    while (ended := os.wait())[0] != child:
        pass
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else _BY_SIGNAL - code
