"""The completion model, for the exporter."""

import random
from itertools import islice

from d2t.export.subject import Subject
from d2t.runtime.backends import Backend
from d2t.runtime.complete.completer import Completer
from d2t.runtime.complete.result import Completion
from d2t.train.checkpoint import Checkpoint
from d2t.train.complete.generated.sentences import generated_pairs
from d2t.train.complete.graphs import graphs_of, load_model

_REQUESTS = {True: 100, False: 20}  # by whether cells are whole: a source of tokens takes twenty times as long


def subject(checkpoint: Checkpoint) -> Subject:
    model = load_model(checkpoint).eval()
    pairs = (pair for pair in generated_pairs(random.Random("parity")) if pair.target)
    requests = [(pair.table, pair.prefix) for pair in islice(pairs, _REQUESTS[model.config.parts.whole_cells])]

    def texts(backend: Backend, batch_size: int) -> list[str]:
        completer = Completer(model.config, checkpoint.tokenizer, backend, batch_size)
        # With a threshold, a weak model would agree with any bundle by staying silent.
        results = completer.complete_many(requests, threshold=0)
        return [result.text if isinstance(result, Completion) else str(result) for result in results]

    return Subject(model, graphs_of(model.config), texts)
