"""Why a recheck gives no number."""


class RecheckError(Exception):
    """Its message is a sentence for the report, and quotes none of the study's data."""
