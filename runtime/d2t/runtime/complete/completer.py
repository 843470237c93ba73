"""Completes sentences from tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Self

from tokenizers import Tokenizer

from d2t.runtime.backends import Backend, open_backend
from d2t.runtime.bundle import Bundle
from d2t.runtime.complete.config import Config
from d2t.runtime.complete.decoding import Decoder, padded_shape
from d2t.runtime.complete.layouts import layout_of
from d2t.runtime.complete.options import DEFAULT_THRESHOLD, Options
from d2t.runtime.complete.prompt import make_prompt
from d2t.runtime.complete.result import Completion
from d2t.runtime.complete.search import Search
from d2t.runtime.complete.table import Table
from d2t.runtime.errors import D2TError, RecordError

Request = tuple[Table, str]
_BATCHES_READ_AHEAD = 16
_MOST_CELLS_READ_AHEAD = 2_000_000


class Completer:
    bundle: Bundle  # set by `load`

    def __init__(self, config: Config, tokenizer: Tokenizer, backend: Backend, batch_size: int = 32) -> None:
        if batch_size < 1:
            raise D2TError(f"batch_size is {batch_size}. Give 1 or more.")
        self._layout, self._decoder, self._batch_size = layout_of(config, tokenizer), Decoder(backend), batch_size

    @classmethod
    def load(
        cls, bundle: str | Path | None = None, *, device: str = "cpu", threads: int | None = None, batch_size: int = 32
    ) -> Self:
        """The built-in model, or the bundle in a folder."""
        opened = Bundle.open(bundle, "complete")
        backend = open_backend(opened, device, threads)
        completer = cls(Config.from_dict(opened.config), opened.tokenizer(), backend, batch_size)
        completer.bundle = opened
        return completer

    def complete(
        self, table: Table, prefix: str, *, threshold: float | None = None, beams: int = 1, alternatives: int = 0
    ) -> Completion:
        """The rest of the sentence. Its text is empty if the confidence is below `threshold`."""
        [result] = self.complete_many([(table, prefix)], threshold=threshold, beams=beams, alternatives=alternatives)
        if isinstance(result, RecordError):
            raise result
        return result

    def complete_many(
        self,
        requests: Iterable[Request | RecordError],
        *,
        threshold: float | None = None,
        beams: int = 1,
        alternatives: int = 0,
    ) -> Iterator[Completion | RecordError]:
        """Lazily and in order, with an error in the place of each bad request."""
        options = Options(DEFAULT_THRESHOLD if threshold is None else threshold, beams, alternatives)
        return (result for window in self._windows(iter(requests)) for result in self._complete(window, options))

    def _windows(self, requests: Iterator[Request | RecordError]) -> Iterator[list[Request | RecordError]]:
        """Several batches' worth, to group by shape, but never many large tables at once."""
        size = self._batch_size * _BATCHES_READ_AHEAD if self._batch_size > 1 else 1
        while True:
            window: list[Request | RecordError] = []
            tables, cells = set(), 0
            for request in islice(requests, size):
                window.append(request)
                if (
                    not isinstance(request, RecordError)
                    and isinstance(table := request[0], Table)
                    and table not in tables
                ):
                    tables.add(table)
                    cells += len(table.rows) * len(table.header)
                    if cells > _MOST_CELLS_READ_AHEAD:
                        break
            if not window:
                return
            yield window

    def _complete(self, requests: Sequence[Request | RecordError], options: Options) -> list[Completion | RecordError]:
        begun = [self._begin(request, options) for request in requests]
        by_shape = defaultdict(list)
        for search in begun:
            if isinstance(search, Search):
                by_shape[padded_shape(search.prompt.scene)].append(search)
        for searches in by_shape.values():
            for first in range(0, len(searches), self._batch_size):
                self._decoder.run(searches[first : first + self._batch_size])
        return [entry.result() if isinstance(entry, Search) else entry for entry in begun]

    def _begin(self, request: Request | RecordError, options: Options) -> Search | Completion | RecordError:
        if isinstance(request, RecordError):
            return request
        try:
            prompt = make_prompt(self._layout, *request)
        except RecordError as error:
            return error
        return Search(prompt, options) if prompt else Completion()
