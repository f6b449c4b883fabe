"""Small copies of the pictures, for the report to show.

A picture can show the values of single rows. So the previews lie under `written/`, which is
private, and no file that is made for sharing holds one.
"""

import hashlib
from pathlib import Path

from replaudit.exhibits.figures.views import View
from replaudit.result.figures import Picture

FOLDER = "replaudit-previews"


def picture(file: str | None, view: View, written: Path) -> Picture:
    """Saves the preview. Its name comes from its content, so a later report changes none."""
    if not view.preview:
        return Picture(file=file, cause=view.cause, pages=view.pages)
    folder = written / FOLDER
    name = hashlib.sha256(view.preview).hexdigest()[:20] + view.ending
    try:
        # An audit's folder may come from anyone, and a link in it may lead anywhere.
        if written.is_symlink() or folder.is_symlink():
            raise NotADirectoryError
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_bytes(view.preview)
    except OSError:
        return Picture(file=file, cause="Its preview could not be saved.", pages=view.pages)
    return Picture(file=file, path=f"{written.name}/{FOLDER}/{name}", pages=view.pages)
