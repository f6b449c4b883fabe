"""What a confined command may use."""

import os
from collections.abc import Sequence
from typing import NamedTuple


class Grants(NamedTuple):
    """Real paths. `memory` is a folder that only the warden opens, in the place of /dev/shm."""

    readable: Sequence[str]
    writable: Sequence[str]
    memory: str

    def may_write(self, path: str) -> bool:
        return _lies_in(path, self.writable)

    def may_read(self, path: str) -> bool:
        return _lies_in(path, self.readable) or self.may_write(path)


def _lies_in(path: str, tops: Sequence[str]) -> bool:
    return any(path == top or path.startswith(top + os.sep) for top in tops)
