"""When a study gets the `stringsAsFactors = TRUE` of R 3, whose own versions cannot be had."""

from datetime import date

from replaudit.languages.r.language import R
from replaudit.result import Remark
from replaudit.sandbox.environments.request import allows, lower_bound
from replaudit.sandbox.options import Options
from replaudit.study.folder import Study
from replaudit.study.requirements.declared import requirements

REMARK = Remark(
    message="As the study is of the time of R 3, its calls of read.csv(), data.frame() and their "
    "kin made factors of text unless told otherwise, as they did then."
)
# R 4.0 came out in April 2020, and people take a while to update.
_LAST_DAY = date(2020, 6, 30)


def are_due(study: Study, options: Options) -> bool:
    """If it declares R 3. A date is weaker evidence, and counts only in a retry, which is dropped
    if it does no better."""
    if not any(study.sources[file].language == R.name for file in study.reached):
        return False
    if options.era and R.name in options.dated and options.era <= _LAST_DAY:
        return True
    declared = requirements(study)[0][R.name].interpreter
    versions = declared.versions if declared else ""
    return bool(versions) and 0 < lower_bound(versions).major < 4 and not allows(versions, "4.0")
