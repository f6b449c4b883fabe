"""The languages whose code is run."""

from replaudit.languages.python.language import PYTHON
from replaudit.languages.r.language import R

LANGUAGES = {language.name: language for language in (R, PYTHON)}
SAVED_OBJECTS = {ending: each for each in LANGUAGES.values() for ending in each.saved_endings}
