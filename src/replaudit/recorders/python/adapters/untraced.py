"""Libraries whose tables and models the recorder cannot follow. Each is named in a gap."""

from __future__ import annotations

from ..lineage.algebra import Tag, vector
from ..lineage.calls import Call, Follow, prepares
from ..modelling import models
from ..recording import places
from ..recording.data_kinds import is_data, length

_LIBRARIES = "torch keras tensorflow tf_keras jax flax pyspark dask h2o"
_MODELLING = "fit fit_generator train_on_batch evaluate predict backward step train"
_READING = ("read", "scan_", "import_file")

_named: set[str] = set()


@prepares(_LIBRARIES, f"{_MODELLING} *")
def untraced(call: Call) -> Follow | None:
    matters = call.name in _MODELLING.split() or call.name.startswith(_READING)
    if (matters or call.is_traced()) and call.owner not in _named:
        _named.add(call.owner)
        places.gap(f"{call.owner} is not traced, so its rows, fits and scores were not checked.")
    return _lost if call.owner in _named else None


def _lost(call: Call) -> Tag | None:
    """What comes back as an array must not be taken for new data."""
    if not is_data(call.result):
        return None
    return vector(length(call.result), models.unfollowed(call.owner, call.name == "predict"))
