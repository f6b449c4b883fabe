"""`python -m replaudit`."""

from replaudit.cli import app

app(prog_name="replaudit")
