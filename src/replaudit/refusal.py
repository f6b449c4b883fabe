"""The one error that a user is meant to see."""


class Refusal(Exception):
    """The audit cannot start. The message names the cause and the next step."""
