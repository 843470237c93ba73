"""The loaded models, each behind its batcher."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from d2t.runtime.complete.completer import Completer
from d2t.runtime.complete.options import Options
from d2t.runtime.complete.result import Completion
from d2t.runtime.complete.table import Table
from d2t.runtime.errors import RecordError
from d2t.runtime.server.batcher import Batcher
from d2t.runtime.server.metrics import Metrics
from d2t.runtime.server.refusal import Refusal
from d2t.runtime.stitch.result import Stitched
from d2t.runtime.stitch.stitcher import Order, Stitcher


class Question(NamedTuple):
    table: Table
    prefix: str
    options: Options


Stitching = Batcher[Order | Sequence[str], Stitched | RecordError]
Completing = Batcher[Question, Completion | RecordError]


class Models:
    def __init__(self, stitcher: Stitcher | None, completer: Completer | None, batch_size: int) -> None:
        self.metrics = Metrics()
        self._stitch: Stitching | None = None
        self._complete: Completing | None = None
        if stitcher:
            self._stitch = Batcher("stitch", stitcher.render_mixed, batch_size, self.metrics)
        if completer:
            self._complete = Batcher("complete", partial(_complete, completer), batch_size, self.metrics)
        self.tasks = [task for task, model in (("stitch", stitcher), ("complete", completer)) if model]

    @property
    def stitch(self) -> Stitching:
        if self._stitch is None:
            raise _left_out("stitch")
        return self._stitch

    @property
    def complete(self) -> Completing:
        if self._complete is None:
            raise _left_out("complete")
        return self._complete

    def close(self) -> None:
        for batcher in (self._stitch, self._complete):
            if batcher:
                batcher.close()


def _complete(completer: Completer, questions: list[Question]) -> Iterator[Completion | RecordError]:
    alike = defaultdict(list)
    for table, prefix, options in questions:
        alike[options].append((table, prefix))
    results = {options: completer.complete_many(requests, **vars(options)) for options, requests in alike.items()}
    return (next(results[question.options]) for question in questions)


def _left_out(task: str) -> Refusal:
    return Refusal(404, f"This server does not {task}. Start it without --only.")
