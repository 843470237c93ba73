"""The stitcher: units or records in, texts out."""

import math
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, pairwise, starmap
from operator import attrgetter
from pathlib import Path
from threading import Lock
from typing import Any, Literal, NamedTuple, Self, overload

from tokenizers import Tokenizer

from d2t.runtime.backends import Backend, open_backend, thread_count
from d2t.runtime.bundle import Bundle
from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.stitch.joiner import Joiner, Skeleton
from d2t.runtime.stitch.result import Joins, Stitched
from d2t.runtime.stitch.skeleton import StandIns
from d2t.runtime.stitch.source import Layout
from d2t.runtime.templates.arrangements import Pins
from d2t.runtime.templates.template import Template
from d2t.runtime.templates.values import as_text, as_typed, sound
from d2t.runtime.templates.wording import Edges, Phrase, Segment

CACHED_SKELETONS = 100_000
_BATCHES_AHEAD = 8  # Reading this far ahead gives batches of like length.
_EDGES = attrgetter("edges")

Record = Mapping[str, Any]
Errors = Literal["raise", "yield"]


class Order(NamedTuple):
    """One record, with what `render` would be told about it."""

    template: Template
    record: Record
    seed: int = 0
    frozen: bool = False


class _Draft(NamedTuple):
    phrases: list[Phrase]
    skeleton: Skeleton


_Job = list[_Draft]  # The one with the likeliest joins is written.


class Stitcher:
    """Make one with `load`. Threads may share it."""

    def __init__(
        self,
        backend: Backend,
        layout: Layout,
        tokenizer: Tokenizer,
        batch_size: int = 32,
        cache: bool = True,
        lanes: int = 1,
    ) -> None:
        if batch_size < 1:
            raise D2TError(f"batch_size is {batch_size}. Give 1 or more.")
        self.fingerprint = ""  # of the bundle
        self.cache_hits = self.cache_misses = 0
        self._joiner = Joiner(backend, layout, tokenizer, batch_size, lanes)
        self._stand_ins = StandIns(self._joiner.encoder)
        self._show = lru_cache(maxsize=8192)(self._as_shown)
        self._ahead = batch_size * _BATCHES_AHEAD
        self._cache: OrderedDict[Skeleton, Joins] | None = OrderedDict() if cache else None
        self._lock = Lock()

    @classmethod
    def load(
        cls,
        bundle: str | Path | None = None,
        *,
        device: str = "cpu",
        threads: int | None = None,
        batch_size: int = 32,
        cache: bool = True,
    ) -> Self:
        opened = Bundle.open(bundle, "stitch")
        # The operators are too small to share among threads, so each thread takes batches of its own.
        backend, lanes = open_backend(opened, device, 1), thread_count(threads) if device == "cpu" else 1
        stitcher = cls(backend, Layout.from_config(opened.config), opened.tokenizer(), batch_size, cache, lanes)
        stitcher.fingerprint = opened.fingerprint
        return stitcher

    @property
    def lexicon(self) -> tuple[str, ...]:
        """The words that this model can insert. A rule turns "a" into "an"."""
        return self._joiner.lexicon.words

    def stitch(self, units: Sequence[str]) -> Stitched:
        """Join phrases. Each is a value: it is never evaluated or reworded. Blank ones are left out."""
        return next(self.stitch_many([units]))

    @overload
    def stitch_many(self, unit_lists: Iterable[Sequence[str]]) -> Iterator[Stitched]: ...
    @overload
    def stitch_many(
        self, unit_lists: Iterable[Sequence[str]], *, errors: Errors
    ) -> Iterator[Stitched | RecordError]: ...
    def stitch_many(
        self, unit_lists: Iterable[Sequence[str]], *, errors: Errors = "raise"
    ) -> Iterator[Stitched | RecordError]:
        """`stitch` for each list, lazily, in order and in batches."""
        return self._run(self._jobs(unit_lists, self._job_for_units), errors)

    @overload
    def render(
        self, template: Template, records: Iterable[Record], *, seed: int = 0, frozen: bool = False
    ) -> Iterator[Stitched]: ...
    @overload
    def render(
        self, template: Template, records: Iterable[Record], *, seed: int = 0, frozen: bool = False, errors: Errors
    ) -> Iterator[Stitched | RecordError]: ...
    def render(
        self,
        template: Template,
        records: Iterable[Record],
        *,
        seed: int = 0,
        frozen: bool = False,
        errors: Errors = "raise",
    ) -> Iterator[Stitched | RecordError]:
        """A text for each record, lazily and in order.

        A bad record raises RecordError once the texts before it are out; with errors="yield" the error takes its place.
        With `frozen` the model is not asked, and a gap that has no pin is an error.
        """
        if isinstance(records, Mapping):
            raise D2TError("render takes several records. For one, give [record].")
        return self._run(self._jobs(records, lambda row: self._job_for_record(template, row, seed, frozen)), errors)

    def render_mixed(self, orders: Iterable[Order | Sequence[str]]) -> Iterator[Stitched | RecordError]:
        """For a server: records of different templates and lists of units, in shared batches. Errors are yielded."""

        def job(order: Order | Sequence[str]) -> _Job:
            return self._job_for_record(*order) if isinstance(order, Order) else self._job_for_units(order)

        return self._run(self._jobs(orders, job), "yield")

    def _jobs(self, inputs: Iterable[Any], make: Callable[[Any], _Job]) -> Iterator[_Job | Exception]:
        """Whatever `inputs` raises comes last, so that the texts before it are not lost."""
        try:
            for item in inputs:
                try:
                    yield make(item)
                except RecordError as error:
                    yield error
        except Exception as error:
            yield error

    def _job_for_record(self, template: Template, record: Record, seed: int, frozen: bool) -> _Job:
        arrangements = template._fill(record, seed)
        if not frozen:
            return list(starmap(self._draft, arrangements))
        made = self._draft(*arrangements[0])
        if None in made.skeleton.given:
            gaps = zip(pairwise(made.phrases), made.skeleton.given, strict=True)
            first, *rest = (f'"{left.unit} > {right.unit}"' for (left, right), given in gaps if given is None)
            others = "".join(f", nor has {key}" for key in rest)
            raise RecordError(f"the join {first} has no pin{others}; add pins under [joins] in {template.name}")
        return [made]

    def _job_for_units(self, units: Sequence[str]) -> _Job:
        if isinstance(units, str | Mapping) or not isinstance(units, Iterable):
            raise RecordError('units must be a list of phrases, such as ["Aromi", "pub", "city centre"]')
        phrases = []
        for place, unit in enumerate(units, 1):
            value = sound(as_typed(unit, ()))
            if isinstance(value, tuple | dict):
                raise RecordError(f"unit {place} is not a phrase; give text or a number")
            if value is not None:
                phrases.append(Phrase(str(place), (Segment(str(as_text(value)), "value"),)))
        if not phrases:
            raise RecordError("there is nothing to stitch; give at least one unit that is not blank")
        return [self._draft(phrases, (None,) * (len(phrases) - 1))]

    def _draft(self, phrases: list[Phrase], pins: Pins) -> _Draft:
        units = self._show(phrases[0], True), *map(self._show, phrases[1:])
        return _Draft(phrases, Skeleton(units, _given(pins, tuple(map(_EDGES, phrases)))))

    def _as_shown(self, phrase: Phrase, opens_text: bool = False) -> str:
        return self._stand_ins.skeleton(phrase.segments, opens_text)

    def _run(self, jobs: Iterator[_Job | Exception], errors: Errors) -> Iterator[Stitched | RecordError]:
        if errors not in ("raise", "yield"):
            raise D2TError(f'errors is {errors!r}. Give "raise" or "yield".')
        row = 0
        while chunk := list(islice(jobs, self._ahead)):
            joins = iter(self._joins([draft.skeleton for job in chunk if isinstance(job, list) for draft in job]))
            for job in chunk:
                row += 1
                if isinstance(job, list):
                    yield Stitched(job[0].phrases, next(joins)) if len(job) == 1 else _likeliest(job, joins)
                elif isinstance(job, RecordError) and errors == "yield":
                    yield job
                else:
                    job.add_note(f"This is record {row}.")
                    raise job

    def _joins(self, skeletons: list[Skeleton]) -> list[Joins]:
        cache = self._cache
        if cache is None:
            self.cache_misses += len(skeletons)
            return self._joiner.join(skeletons)
        with self._lock:
            known = [cache.get(skeleton) for skeleton in skeletons]
        wanted = list(dict.fromkeys(skeleton for skeleton, joins in zip(skeletons, known, strict=True) if not joins))
        found = dict(zip(wanted, self._joiner.join(wanted), strict=True))
        with self._lock:
            self.cache_misses += len(found)
            self.cache_hits += len(skeletons) - len(found)
            cache |= found
            while len(cache) > CACHED_SKELETONS:
                cache.popitem(last=False)
        return [joins or found[skeleton] for skeleton, joins in zip(skeletons, known, strict=True)]


def _likeliest(drafts: _Job, joins: Iterator[Joins]) -> Stitched:
    """By the geometric mean of the joins' probabilities, which does not favour a plan for having fewer gaps."""

    def likelihood(joined: tuple[_Draft, Joins]) -> float:
        confidences = joined[1].confidences
        return math.prod(confidences) ** (1 / max(1, len(confidences)))

    draft, own = max(zip(drafts, joins, strict=False), key=likelihood)
    return Stitched(draft.phrases, own)


@lru_cache(maxsize=10_000)
def _given(pins: Pins, edges: tuple[Edges, ...]) -> Pins:
    """The pins, and a space wherever a rule leaves no room for a join."""
    gaps = zip(pins, edges, edges[1:], strict=False)
    return tuple(" " if pin is None and (left.leans or right.clings) else pin for pin, left, right in gaps)
