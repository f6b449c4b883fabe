import signal

import pytest

from replaudit.sandbox.isolation.signals import holding_signals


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
