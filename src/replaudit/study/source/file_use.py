"""What a line of code, in any language, does with a file."""

import re
from typing import Literal, NamedTuple

Verb = Literal["reads", "writes", "lists", "names", "downloads", "unpacks"]

_NAME_IN_TEXT = re.compile(r"(?<![\w*.-])[\w*.-]+\.[A-Za-z]\w{0,7}(?![\w(])")


class FileUse(NamedTuple):
    """`path` has a star for each computed part. A use that only `names` it may do anything.

    A `guarded` one is switched off, or the code is ready for it to fail.
    """

    verb: Verb
    path: str
    file: str
    line: int
    guarded: bool = False

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        """The last one, in lower case."""
        return self.path.lower().rpartition("/")[0].rpartition("/")[2]

    @property
    def is_remote(self) -> bool:
        return "://" in self.path or self.path.startswith("www.")


def names_in(text: str) -> list[str]:
    """What look like the base names of files, as in a shell's command."""
    return _NAME_IN_TEXT.findall(text) if "." in text else []
