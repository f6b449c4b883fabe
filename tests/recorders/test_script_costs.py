"""Each script that a master runs in its own process has its time and its peak of memory."""

import pytest
from recording import record

from replaudit.provenance.events import Leave

LARGE = 200 * 2**20
STUDIES = {
    "main.R": {
        "main.R": 'source("large.R"); invisible(gc()); source("slow.R")',
        "large.R": f"x <- rep(1, {LARGE // 8})\nrm(x)",
        "slow.R": "Sys.sleep(0.5)",
    },
    "main.py": {
        "main.py": "import large\nexec(open('slow.py').read())",
        "large.py": f"x = b'x' * {LARGE}\ndel x",
        "slow.py": "import time\ntime.sleep(0.5)",
    },
}


@pytest.mark.parametrize("main", STUDIES)
def test_a_script_has_its_own_costs_and_its_master_has_them_all(tmp_path, main, python, rscript):
    for name, code in STUDIES[main].items():
        (tmp_path / name).write_text(code + "\n")
    recording = record(tmp_path, main, rscript if main.endswith("R") else python)
    costs = {each.file.partition(".")[0]: each for each in recording.provenance.trace.all(Leave)}
    assert costs["main"].seconds > costs["slow"].seconds >= 0.5
    assert costs["main"].peak_memory >= costs["large"].peak_memory > LARGE
    assert costs["slow"].peak_memory < costs["large"].peak_memory - LARGE / 2
