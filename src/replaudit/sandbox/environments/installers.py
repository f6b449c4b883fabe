"""The half of a language's interface that needs the sandbox: getting its interpreter."""

from pathlib import Path
from typing import Protocol

from replaudit.languages.language import Language
from replaudit.languages.python.language import PYTHON
from replaudit.languages.r.language import R
from replaudit.sandbox.environments.cache import Progress
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.python import installer as python_installer
from replaudit.sandbox.environments.r import installer as r_installer
from replaudit.sandbox.environments.request import Request
from replaudit.sandbox.isolation.sandbox import Sandbox
from replaudit.study.requirements.declared import Declared


class Installer(Protocol):
    def users_own(self, command: Path) -> Interpreter:
        """The interpreter that the user named. Nothing is installed into it."""

    def wanted(self, imports: frozenset[str], declared: Declared) -> frozenset[str]:
        """The packages to install, from those that the code loads and those that it lists."""

    def install(self, request: Request, sandbox: Sandbox | None, progress: Progress) -> Interpreter:
        """A cached interpreter that has as much of the request as can be had."""

    def version_of(self, interpreter: Interpreter, /, package: str) -> str | None:
        """That of an installed package, read without starting the interpreter."""

    def with_recorder(
        self, interpreter: Interpreter, /, sandbox: Sandbox | None, progress: Progress
    ) -> Interpreter:
        """Compile the recorder ahead, which it cannot do itself in the read-only sandbox."""


INSTALLERS: dict[Language, Installer] = {R: r_installer, PYTHON: python_installer}
