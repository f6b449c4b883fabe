"""The names that `exhibits.py` imports from here."""

from replaudit.exhibits.text.quoted_numbers import QuotedNumber, quoted_numbers

__all__ = ["QuotedNumber", "quoted_numbers"]
