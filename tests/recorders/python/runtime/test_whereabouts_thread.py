"""The thread that notes where a script is does not show in what the script does."""

from recording import record

FORKING = """\
import os, time
for _ in range(3):
    child = os.fork()
    if not child:
        os._exit(0)
    os.waitpid(child, 0)
folder = os.environ["REPLAUDIT_WHEREABOUTS"]
(note,) = (os.path.join(folder, name) for name in os.listdir(folder))
while open(note).read().split()[1:2] != ["9"]: time.sleep(0.02)
"""


def test_a_fork_gives_no_warning_and_the_notes_go_on(tmp_path, python, monkeypatch):
    (tmp_path / "notes").mkdir()
    (tmp_path / "study.py").write_text("import signal; signal.alarm(60); " + FORKING)
    monkeypatch.setenv("REPLAUDIT_WHEREABOUTS", str(tmp_path / "notes"))
    recording = record(tmp_path, "study.py", python)
    assert (recording.status, recording.stderr) == (0, "")
