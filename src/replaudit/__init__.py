"""Rerun a study, and trace which rows each fit, prediction and score came from."""

from replaudit.api import audit, load
from replaudit.refusal import Refusal

__all__ = ["Refusal", "audit", "load"]
