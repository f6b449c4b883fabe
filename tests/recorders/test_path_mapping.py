"""Both recorders map an author's paths alike, as docs/interventions.md promises.

All the cases of a language run in one script, so no two of them write to the same place.
"""

import json
from typing import NamedTuple

import pytest
from recording import record

from replaudit.provenance.events import Failure, Intervention

# Each holds its own name, but for the twins, which hold the same.
SHIPPED = (
    *("notes.txt", "raw/votes.txt", "clean/votes.txt", "code/steps.txt", "output/tables/old.tex"),
    *("old/cache.rds", "old/logs/a.log", "new/logs/b.log", "survey.tab", "wave_one.csv"),
    *("panel.csv.txt", "senate_seats.csv", "__MACOSX/notes.txt", "old/.Rproj.user/steps.txt"),
    *("old/.ipynb_checkpoints/steps.txt", ".chunk-plots/code/steps.txt"),
)
TWINS = ("raw/twin.txt", "clean/twin.txt")

# What each action prints: the file's text, the working folder, yes or no, or the names.
ACTIONS = {
    "r": {
        "start": "setwd(file.path(root, {path}))",
        # Unlike file(), gzfile() never goes to the network.
        "read": 'writeLines(paste({line}, readLines(gzfile({path}, "r"))))',
        "write": 'for (k in 1:2) writeLines("written at {line}", {path})',
        "make": "dir.create({path}, recursive = TRUE)",
        "enter": '{{ setwd({path}); writeLines(paste({line}, sub(root, ".", getwd()))) }}',
        "test": "writeLines(paste({line}, if (file.exists({path})) 'yes' else 'no'))",
        "list": "writeLines(paste({line}, list.files({path})))",
    },
    "py": {
        "start": "os.chdir(os.path.join(root, {path}))",
        "read": "print({line}, open({path}).read().strip())",
        "write": "for k in range(2): open({path}, 'w').write('written at {line}')",
        "make": "os.makedirs({path})",
        "enter": "os.chdir({path}) or print({line}, os.getcwd().replace(root, '.'))",
        "test": "print({line}, 'yes' if os.path.exists({path}) else 'no')",
        "list": "print({line}, *os.listdir({path}))",
    },
}
PRELUDES = {"r": "root <- getwd()", "py": "import os; root = os.getcwd()"}


class Case(NamedTuple):
    action: str
    path: str
    expected: object
    """What is printed, where a file is written, or the names that a failure gives."""
    mapped: bool = True
    before: tuple = ()


IN_CODE = (("start", "code"),)
FAILS = ()

CASES = {
    "a file that exists": Case("read", "raw/votes.txt", "raw/votes.txt", mapped=False),
    "a Windows path": Case("read", r"C:\Ann\paper\RAW\Votes.txt", "raw/votes.txt"),
    "a home folder": Case("read", "~/paper/notes.txt", "notes.txt"),
    "a mounted drive": Case("read", "/content/drive/MyDrive/clean/votes.txt", "clean/votes.txt"),
    "a wrong relative path": Case("read", "../../notes.txt", "notes.txt"),
    "a detour": Case("read", "/ann/raw/../clean/x/../votes.txt", "clean/votes.txt"),
    "backslashes and letter case": Case(
        "read", r"..\Raw\VOTES.txt", "raw/votes.txt", True, IN_CODE
    ),
    "no copy in a tool's folder": Case("read", "/ann/steps.txt", "code/steps.txt"),
    "a tie": Case("read", "/data/votes.txt", ("clean/votes.txt", "raw/votes.txt")),
    "a tie between equal files": Case("read", "/data/twin.txt", "twin"),
    "a file that is not shipped": Case("read", "/data/absent.txt", FAILS),
    "Dataverse's table": Case("read", "data/survey.csv", "survey.tab"),
    "Dataverse's workbook": Case("read", "survey.xls", "survey.tab"),
    "a second download": Case("read", "wave one (1).csv", "wave_one.csv"),
    "an added .txt": Case("read", "panel.csv", "panel.csv.txt"),
    "a folder to fill in": Case("read", "C:/...notes.txt", "notes.txt"),
    "the last word of a name": Case("read", "C:/...seats.csv", "senate_seats.csv"),
    "a URL": Case("read", "https://example.invalid/raw/votes.txt?raw=1", "raw/votes.txt"),
    "an encoded URL": Case("read", "s3://example.invalid/wave%20one.csv?v=2", "wave_one.csv"),
    "writing where one can": Case("write", "raw/a.txt", "raw/a.txt", mapped=False),
    "writing to a missing folder": Case("write", "made/here/b.txt", "made/here/b.txt"),
    "writing in another letter case": Case("write", r"Output\Tables\c.tex", "output/tables/c.tex"),
    "writing to a folder's end": Case("write", r"C:\Ann\TABLES\d.tex", "output/tables/d.tex"),
    "writing below a folder": Case("write", "/Users/ann/output/more/e.tex", "output/more/e.tex"),
    "writing elsewhere": Case(
        "write", "/Users/ann/out/notes.txt", "_elsewhere/Users/ann/out/notes.txt"
    ),
    "writing to two places elsewhere": Case(
        "write", "D:/late/f.txt", "_elsewhere/late/f.txt", before=(("write", "D:/x/late/f.txt"),)
    ),
    "writing above the study": Case("write", "../g.txt", "g.txt"),
    "writing beside the study": Case("write", "../results/h.txt", "results/h.txt"),
    "reading what was written": Case(
        "read", "~/i/votes.txt", "written", before=(("write", "~/i/votes.txt"),)
    ),
    "entering a folder that exists": Case("enter", "code", "./code", mapped=False),
    "entering a foreign folder": Case("enter", r"C:\Bo\paper\Code", "./code"),
    "entering the author's top": Case("enter", "/Users/cy/paper", ".", before=IN_CODE),
    "entering a folder beside the study": Case("enter", "../../paper", ".", before=IN_CODE),
    "entering a drive": Case("enter", "C:/", ".", before=IN_CODE),
    "entering a missing folder": Case("enter", "replication", "./code", before=IN_CODE),
    "entering one of two folders": Case("enter", "/Users/di/logs", ("new/logs", "old/logs")),
    "entering a folder that was made": Case(
        "enter", "E:/plots", "./_elsewhere/plots", before=(("make", "E:/plots"),)
    ),
    "writing to a folder that was entered": Case(
        "write", "/Users/ed/work/j.txt", "j.txt", before=(("enter", "/Users/ed/work"),)
    ),
    "testing a foreign file": Case("test", "D:/paper/cache.rds", "yes"),
    "testing a foreign folder": Case("test", "D:/paper/raw", "yes"),
    "testing a foreign tie": Case("test", "D:/paper/votes.txt", "yes"),
    "testing for Dataverse's table": Case("test", "D:/paper/survey.dta", "yes"),
    "testing above the study": Case("test", "../cache.rds", "yes"),
    "testing in another letter case": Case("test", "RAW/Votes.txt", "yes"),
    "testing for a namesake": Case("test", "cache.rds", "no", mapped=False),
    "testing for a namesake's folder": Case("test", "logs/a.log", "no", mapped=False),
    "listing a foreign folder": Case("list", "/kaggle/input/old/logs", "a.log"),
}


@pytest.fixture(scope="module", params=ACTIONS)
def outcomes(request, tmp_path_factory):
    """For each case: what it printed or where it wrote, its interventions and its failures."""
    language = request.param
    folder = tmp_path_factory.mktemp("paths") / "study"
    for name in (*SHIPPED, *TWINS):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("twin\n" if name in TWINS else f"{name}\n")
    script, lines = [PRELUDES[language]], {}
    for name, case in CASES.items():
        for action, path in (("start", "."), *case.before, (case.action, case.path)):
            lines[name] = len(script) + 1
            script.append(ACTIONS[language][action].format(path=json.dumps(path), line=lines[name]))
    (folder / f"study.{language}").write_text("\n".join(script) + "\n")
    interpreter = request.getfixturevalue("rscript" if language == "r" else "python")
    recording = record(folder, f"study.{language}", interpreter)

    # A file that a case wrote reads as "written".
    shown = dict(line.split(" at ")[0].split(" ", 1) for line in recording.stdout.splitlines())
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        text = file.read_text().strip()
        if text.startswith("written at "):
            shown[text.removeprefix("written at ")] = file.relative_to(folder).as_posix()

    def messages(kind, line):
        return [e.message for e in recording.provenance.trace.all(kind) if e.line == line]

    return {
        name: (shown.get(str(line)), messages(Intervention, line), messages(Failure, line))
        for name, line in lines.items()
    }


@pytest.mark.parametrize("name", CASES)
def test_a_path_leads_to_the_same_place_in_both_languages(outcomes, name):
    case = CASES[name]
    shown, interventions, failures = outcomes[name]
    if isinstance(case.expected, tuple):
        [failure] = failures
        assert (shown, interventions) == (None, [])
        assert case.path in failure
        assert " or ".join(case.expected) in failure
    else:
        assert (shown, failures) == (case.expected, [])
        # Each write is made twice, in a loop, and still gives one.
        assert len(interventions) == case.mapped
