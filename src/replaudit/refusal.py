"""The one error that a user is meant to see."""


class Refusal(Exception):
    """The audit cannot start. The message names the cause and the next step."""


class CannotResume(Refusal):
    """The unfinished audit in a folder is of another study, or was made with other options."""


class DiskFull(Refusal):
    """The auditor's disk has no room, which says nothing about the study."""

    def __str__(self) -> str:
        place = f" that holds {self.args[0]}" if self.args and self.args[0] else ""
        return (
            f"The disk{place} is full, so the work was stopped. Make room, or choose another disk: "
            "--out for the audit, TMPDIR for temporary files, REPLAUDIT_CACHE for packages."
        )
