"""Which scripts may have shaped what another one printed or wrote."""

import re
from collections import defaultdict

from replaudit.provenance.events import Source, Write
from replaudit.provenance.trace import Trace

# These are made for readers, or else are read as tables, which the trace shows.
_SEEN_IF_READ = re.compile(
    r"(?i)\.(pdf|png|jpe?g|svg|e?ps|tiff?|tex|html?|md|docx|rtf|log|[ct]sv|xlsx)$"
)


def upstream(trace: Trace) -> defaultdict[int, set[int]]:
    """For each script's number, itself and the earlier scripts whose files may have reached it."""
    read: defaultdict[int, set[str]] = defaultdict(set)
    written: defaultdict[int, set[str]] = defaultdict(set)
    for process in trace.processes:
        read[process.run] |= {e.name for e in process.events if isinstance(e, Source)}
        written[process.run] |= {e.path for e in process.events if isinstance(e, Write)}
    found: defaultdict[int, set[int]] = defaultdict(set)
    for run in sorted(read):
        feeding = [
            found[earlier]
            for earlier in list(found)
            if any(path in read[run] or not _SEEN_IF_READ.search(path) for path in written[earlier])
        ]
        found[run] = {run}.union(*feeding)
    return found
