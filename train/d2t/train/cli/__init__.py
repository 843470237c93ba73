"""d2t-train. Each command imports the training libraries only when it runs."""

from d2t.runtime.cli.program import Program
from d2t.train.cli import complete, e2e, stitch, twt

main = Program(
    "d2t-train",
    "Train and evaluate d2t's models.",
    stitch.stitch,
    complete.complete,
    eval=("Score a model on a benchmark.", [e2e.e2e, twt.twt]),
)
