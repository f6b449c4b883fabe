import csv
import random
import subprocess
from textwrap import dedent

import pytest
from recording import record


def write_plots(folder):
    """200 plots of synthetic land. `rain` is missing in every tenth."""
    draw = random.Random(1)
    with (folder / "plots.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "site", "sun", "soil", "rain", "crop", "good"])
        for row in range(1, 201):
            sun, soil = draw.gauss(0, 1), draw.gauss(0, 1)
            crop = 5 + sun + soil + draw.gauss(0, 1)
            rain = "NA" if row % 10 == 0 else draw.gauss(9, 1)
            table.writerow([row, "abcd"[row % 4], sun, soil, rain, crop, int(crop > 5)])


@pytest.fixture(scope="session")
def run(rscript, tmp_path_factory):
    """Records `main.R` in a new folder. With `compare`, checks it against a plain run too."""

    def run(main, others=None, compare=False, allowance=None):
        folder = tmp_path_factory.mktemp("study")
        write_plots(folder)
        for name, code in {"main.R": main, **(others or {})}.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(dedent(code).lstrip("\n"))
        recording = record(folder, "main.R", rscript, allowance=allowance)
        if compare:
            plain = subprocess.run(
                [rscript, "main.R"], cwd=folder, capture_output=True, text=True, check=False
            )
            assert recording.stdout == plain.stdout, recording.stderr
            assert recording.status == plain.returncode
        return recording

    return run
