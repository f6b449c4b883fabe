"""The facts about a package that data editors ask for."""

from typing import Literal

from msgspec import Struct

Topic = Literal["availability", "requirements", "instructions", "exhibits", "run-time"]
Absence = Literal["lacking", "restricted", "download", "left-out", "converted", "unsure"]


class Mention(Struct, frozen=True, kw_only=True):
    """A place in the code or in a README. `traced` says that the rerun was seen there."""

    file: str
    line: int | None = None
    page: int | None = None
    cell: int | None = None
    traced: bool = False


class ReadmePart(Struct, frozen=True, kw_only=True):
    """A part of the template README. It is known by its words, so it may be there unfound.

    Where it was not `found`, it is `perhaps` at a place that touches on the topic.
    """

    topic: Topic
    found: Mention | None = None
    perhaps: Mention | None = None


class Readme(Struct, frozen=True, kw_only=True):
    """`files` has the main one first. `parts` is empty if all of them are `unread`."""

    files: tuple[str, ...]
    unread: tuple[str, ...] = ()
    parts: tuple[ReadmePart, ...] = ()


class AbsentFile(Struct, frozen=True, kw_only=True):
    """A file that is named and is not in the package. Only one that is `lacking` is a fault.

    The README, or the code, accounts for one that is `restricted` or a `download`, and the
    repository's manifest, or a pointer of Git LFS, for one that is `left-out`. Dataverse gave one
    that is `converted` in a format of its own. `explained` is the place that shows this.
    One that is `unsure` may not be needed, or may be made in a way that cannot be followed.
    """

    name: str
    status: Absence
    named: tuple[Mention, ...]
    explained: Mention | None = None


class DataFile(Struct, frozen=True, kw_only=True):
    """A file of data, of `size` bytes. `rows` are known where the rerun read it.

    `named` has places that may read it, as they name it or list its folder. One that is not
    `shipped` was made by the rerun. With a `count` above 1, `file` is a pattern for like files.
    """

    file: str
    size: int
    count: int = 1
    rows: int | None = None
    read: tuple[Mention, ...] = ()
    written: tuple[Mention, ...] = ()
    named: tuple[Mention, ...] = ()
    shipped: bool = True


class Version(Struct, frozen=True, kw_only=True):
    """Of a package, or of the language itself if `package` is None.

    `agrees` is None unless a version was both `stated` and `used`.
    """

    language: str
    package: str | None = None
    stated: str | None = None
    stated_at: Mention | None = None
    used: str | None = None
    agrees: bool | None = None


class Seeding(Struct, frozen=True, kw_only=True):
    """A script's first random `draw`, or its first unseeded one, and where its `seed` is set.

    `seeded` is None if there is no draw, or if the source alone cannot tell.
    """

    script: str
    draw: Mention | None = None
    seed: Mention | None = None
    seeded: bool | None = None


class Checklist(Struct, frozen=True, kw_only=True):
    """`readme` is None if the package has none."""

    readme: Readme | None = None
    absent: tuple[AbsentFile, ...] = ()
    data: tuple[DataFile, ...] = ()
    versions: tuple[Version, ...] = ()
    seeds: tuple[Seeding, ...] = ()

    @property
    def lacking(self) -> tuple[AbsentFile, ...]:
        return tuple(each for each in self.absent if each.status == "lacking")
