"""Which of a package's files are READMEs."""

import posixpath

from replaudit.words.lists import holds


def is_readme(file: str) -> bool:
    """By its name, in any case and in any of the languages."""
    name = posixpath.basename(file).lower()
    return "readme" in name or holds(name, "readme_name")
