import signal

import pytest

from replaudit.sandbox.isolation.signals import exiting_on_signals, holding_signals


def test_a_signal_waits_until_the_audit_is_written():
    written = []

    def write():
        with holding_signals():
            signal.raise_signal(signal.SIGINT)
            written.append(True)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write()
    finally:
        signal.signal(signal.SIGINT, before)
    assert written


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_that_is_sent_twice_ends_the_audit_once(number):
    done = []

    def audit():
        with exiting_on_signals():
            try:
                with holding_signals():
                    signal.raise_signal(number)
                    signal.raise_signal(number)
                    done.append("kept")
            except SystemExit:
                signal.raise_signal(number)
                done.append("reported")
                raise

    before = signal.signal(number, signal.SIG_DFL)
    try:
        with pytest.raises(SystemExit, match=str(128 + number)):
            audit()
    finally:
        signal.signal(number, before)
    assert done == ["kept", "reported"]
