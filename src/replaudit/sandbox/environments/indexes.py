"""A package index that refuses has not said that a package does not exist."""

import base64
import os
import re
import urllib.request
from collections.abc import Collection
from http.client import responses
from pathlib import Path
from urllib.parse import unquote, urlsplit

_ADDRESS = re.compile(r"(\bhttps?://)(?:\S*@)?([^/?#\s)`'\"]+)[^\s)`'\"]*")
_STATUS = re.compile(r"(?<![\w/:.=-])([45]\d\d) (?=[A-Z<])")


class Refused(Exception):
    """An index would not give these `packages`. The rest of the environment can still be made."""

    def __init__(self, packages: Collection[str], answer: str) -> None:
        self.packages = frozenset(packages)
        self.remark = left_out(packages, answer)


def setting(variable: str) -> str | None:
    """The index that the user names, by its address or its folder."""
    chosen = os.environ.get(variable, "").strip()
    if not chosen:
        return None
    return (chosen if "://" in chosen else Path(chosen).resolve().as_uri()).rstrip("/")


def left_out(packages: Collection[str], answer: str) -> str:
    return (
        f"{answer[:1].upper()}{answer[1:]}, so {', '.join(sorted(packages))} could not be "
        "installed from it. That is no fault of the study, and a later audit asks again."
    )


def without_secrets(text: str) -> str:
    """Only the host of each address is kept, as a token may stand in its path or its query too."""
    return _ADDRESS.sub(r"\1\2", text)


def answered(address: str, status: int) -> str:
    return f"The package index at {without_secrets(address)} {answer(status)}"


def answer(status: int) -> str:
    return f"answered {status} {responses.get(status, '')}".strip()


def answer_in(error: str) -> str | None:
    """What an index answered, if an installer's error says so."""
    address, status = _ADDRESS.search(error), _STATUS.search(error)
    return answered(address[0], int(status[1])) if address and status else None


def request(address: str) -> urllib.request.Request:
    """urllib takes a user and a password in an address for a part of the host's name."""
    parts = urlsplit(address)
    user, _, host = parts.netloc.rpartition("@")
    made = urllib.request.Request(address.replace(parts.netloc, host, 1))
    if user:
        secret = base64.b64encode(unquote(user).encode()).decode()
        made.add_unredirected_header("Authorization", f"Basic {secret}")
    return made
