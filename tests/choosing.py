"""Record an R study that chooses by its scores, and ask what its lines rest on."""

from textwrap import dedent

from replaudit.provenance.events import Choose, Fit, Predict, Score

START = """\
d <- read.csv("plots.csv")
train <- d[1:100, ]
valid <- d[101:150, ]
test <- d[151:200, ]
grow <- function(k) lm(crop ~ poly(sun, k), train)
rmse <- function(m, rows) sqrt(mean((predict(m, rows) - rows$crop)^2))
"""


class Study:
    """A recording whose lines are found by the comments at their ends."""

    def __init__(self, run, code, others=None):
        self.code = START + dedent(code)
        self.recording = run(self.code, others, compare=True)
        assert (self.recording.status, self.recording.gaps) == (0, []), self.recording.stderr
        self.trace = self.recording.provenance.trace

    def at(self, label, *kinds):
        lines = [each.partition("# ")[2] for each in self.code.splitlines()]
        line = lines.index(label) + 1
        events = (event for kind in kinds for event in self.trace.all(kind))
        return [event for event in events if event.site[-1].line == line or event.line == line]

    def events(self, label):
        return self.at(label, Fit, Predict, Score)

    def choices(self, label):
        ids = {id for event in self.events(label) for id in event.chosen}
        return [choice for choice in self.trace.all(Choose) if choice.id in ids]

    def compared(self, label):
        """The first row of each set of rows whose scores the line's events were chosen by."""
        among = {id for choice in self.choices(label) for id in choice.among}
        scorings = [each for each in self.recording.provenance.scorings if each.score.id in among]
        return {min(self.recording.numbers(each.labels)) for each in scorings}
