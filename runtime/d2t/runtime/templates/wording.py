"""The rules that settle spacing, capitals, a/an and the last full stop."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Literal, NamedTuple

from d2t.runtime.templates.articles import article

Kind = Literal["value", "template", "join"]

_CLOSERS = "\"'”’)]"
_CLINGING = (*",.;:!?)]", "'s", "’s")
_SHORTENED = """
    no No vs St Dr Mr Ms Mrs Prof Jr Sr Mt Ave Rd Blvd Co Corp Inc Ltd Bros dept etc est ca approx incl excl min max avg
    sq cu fl ft yd mi oz lb lbs pt qt gal tsp tbsp hr hrs sec secs mins wk wks mo yr yrs pc pcs pkg doz ea dia
    wt vol qty Jan Feb Apr Aug Sep Sept Oct Nov Dec
"""
# `in.` is inches after a figure, or at the start of the words that follow a slot.
_ABBREVIATION = "".join(rf"(?<!\b{word})" for word in ["[A-Za-z]", *_SHORTENED.split()]) + (
    r"(?<!^in)(?<!^[ -]in)(?<!\din)(?<!\d[ -]in)(?<!\b(?:sq|cu) in)(?<!\b(?:sq|cu)\. in)"
)
_STOP = rf"(?:(?=\.){_ABBREVIATION}(?<!\.)\.|[!?])[\"”’)]?"
_ENDS_SENTENCE = re.compile(rf"{_STOP}\s*$")
_AFTER_STOP = re.compile(rf"({_STOP}\s+)(\S+)")
# A capital "A" is an article only where a sentence starts; elsewhere it is a label, as in "Vitamin A".
_ARTICLE = re.compile(r"(?<![^\s(\"“])(an?|(?:^|(?<=[.!?] ))An?)(?= (?!(?:and|or|is|are|of|in|on|at|if)\b)(.{0,60}))")
_ORDINARY_WORD = re.compile(r"[^\W\d_]+(?:[-'’/][^\W_]+)*[^\w\s]*(?:\s|$)")
_EDGES, _TEXT = attrgetter("edges"), attrgetter("text")


class Segment(NamedTuple):
    text: str
    kind: Kind
    field: str | None = None


@dataclass(frozen=True, eq=False, slots=True)  # `_edges` shares them, and identity is the quickest key.
class Edges:
    """All that the joins on each side depend on in a unit, but for a/an. Few differ, so the rules' answers are kept."""

    clings: bool  # it starts with the template's own punctuation, so nothing can come before it
    leans: bool  # it ends with the template's own article or bracket, so nothing can come after it
    ending: str
    ends_in_own_words: bool


class Phrase:
    """A unit as one record fills it. Records that fill it alike share one, so it is compared by identity."""

    __slots__ = ("edges", "segments", "text", "unit")

    def __init__(self, unit: str, segments: tuple[Segment, ...]) -> None:
        self.unit, self.segments = unit, segments
        first, last = segments[0], segments[-1]
        self.text = first.text if len(segments) == 1 else "".join(map(_TEXT, segments))
        opening = first.text[:2] if first.kind == "template" else ""
        if last.kind == "template":
            self.edges = _edges(opening, last.text[-12:], True)
        else:
            self.edges = _edges(opening, "" if last.text[-1].isalnum() else last.text[-1], False)


class _Fit(NamedTuple):
    wording: str
    needs_article: bool  # it ends in "a", to be settled
    starts_sentence: bool  # after it
    leaning: bool  # the unit before it ends in an article, to be settled


def settle_phrase(segments: Sequence[Segment]) -> tuple[Segment, ...]:
    """Apply the rules inside one unit."""
    if len(segments) == 2 and segments[1].kind == "value" and _is_plain_opening(segments[0]):
        return tuple(segments)
    settled: list[Segment] = []
    previous = None
    for index, segment in enumerate(segments, 1):
        text = segment.text
        after_space = previous is not None and previous.text[-1] == " "
        if segment.kind == "template":
            text = _settle_own_words(text.lstrip() if after_space or not previous else text, previous is None)
            if index < len(segments) and _may_end_in_article(text):
                text = _settle_last_article(text, segments[index].text, previous)
            if previous:
                text = _without_second_stop(previous.text, text)
        if previous and after_space and ends_sentence(previous):
            text = capitalised(text)
        if text:
            previous = segment if text == segment.text else segment._replace(text=text)
            settled.append(previous)
    if previous and previous.kind == "template" and (text := previous.text.rstrip()) != previous.text:
        settled[-1:] = [previous._replace(text=text)] if text else []
    return tuple(settled)


@lru_cache(maxsize=4096)
def _is_plain_opening(words: Segment) -> bool:
    """Whether no rule can change these words or a value after them, as none can in `costs {price}`."""
    text = words.text
    is_settled = words.kind == "template" and text == _settle_own_words(text.lstrip(), True) != ""
    return is_settled and not (_may_end_in_article(text) or ends_sentence(words))


def spaced(wording: str) -> str:
    """A join with the spaces that it needs on each side."""
    words = " ".join(wording.split())
    if wording in ("-", "–", "/") or "\n" in wording:  # as in "3-1", or a line break that the user laid out
        return wording
    before = "" if words.startswith(_CLINGING) or not words else " "
    return before + re.sub(r" (?=[,.](?: |$))", "", words) + ("" if words.endswith(("(", "[", "“")) else " ")


def assemble(phrases: Sequence[Phrase], joins: tuple[str, ...]) -> list[str]:
    """The pieces of one text: each unit, and after it its `spaced` join or the last full stop, which may be empty.

    Only the last segment of a unit can change its length here.
    """
    wordings, unsettled = _fit_all(joins, tuple(map(_EDGES, phrases)))
    pieces = list(wordings)
    pieces[::2] = map(_TEXT, phrases)
    if pieces[0][0].islower():
        pieces[0] = _starting_sentence(phrases[0])
    for gap, (wording, needs_article, starts_sentence, leaning) in unsettled:
        following = phrases[gap + 1]
        if starts_sentence:
            pieces[2 * gap + 2] = _starting_sentence(following)
        if needs_article:
            settled = wording[:-1] + _article_again(following.segments[0].text)[1:]
            pieces[2 * gap + 1] = settled if following.edges.clings else settled + " "
        elif leaning:
            last = phrases[gap].segments[-1]
            own, before = pieces[2 * gap][-len(last.text) :], pieces[2 * gap][: -len(last.text)]
            pieces[2 * gap] = before + _settle_last_article(f"{own} ", following.segments[0].text, last)[:-1]
    if not pieces[-2][-1].isalnum():
        last = phrases[-1].segments[-1]
        if last.kind == "template" and (loose := len(last.text) - len(last.text.rstrip(",;:"))):
            pieces[-2] = pieces[-2][:-loose] or pieces[-2]
        if pieces[-2].rstrip(_CLOSERS).endswith((".", "!", "?", "…", "。")):
            pieces[-1] = ""
    return pieces


@lru_cache(maxsize=10_000)
def _edges(opening: str, ending: str, is_own: bool) -> Edges:
    leans = is_own and (ending in ("a", "an") or ending.endswith((" a", " an", " the", "(", "“")))
    return Edges(opening.startswith(_CLINGING), leans, ending, is_own)


@lru_cache(maxsize=10_000)
def ends_sentence(segment: Segment) -> bool:
    """A value's own full stop, as in "Acme Inc.", says nothing about the sentence."""
    return segment.kind != "value" and bool(_ENDS_SENTENCE.search(segment.text[-12:]))


def capitalised(text: str) -> str:
    """With a first capital, unless that would misspell the first word, as it would "iPad" or "shop.example"."""
    if not text[:1].islower() or len(text[0].title()) > 1:
        return text
    word = _ORDINARY_WORD.match(text)
    return text[0].title() + text[1:] if word and re.split("[-/]", word[0])[0].islower() else text


def _starting_sentence(phrase: Phrase) -> str:
    first = phrase.segments[0].text
    return _capitalised_again(first) + phrase.text[len(first) :]


_capitalised_again = lru_cache(maxsize=4096)(capitalised)
_article_again = lru_cache(maxsize=4096)(article)


@lru_cache(maxsize=10_000)
def _fit_all(joins: tuple[str, ...], edges: tuple[Edges, ...]) -> tuple[list[str], list[tuple[int, _Fit]]]:
    """A text's pieces with the units left blank, and the gaps that still depend on the words after them."""
    fits = list(map(_fit, joins, edges, edges[1:]))
    wordings = [piece for fit in fits for piece in ("", fit.wording)]
    return [*wordings, "", "."], [(gap, fit) for gap, fit in enumerate(fits) if any(fit[1:])]


@lru_cache(maxsize=10_000)
def _fit(join: str, left: Edges, right: Edges) -> _Fit:
    """A join as it reads between two units."""
    before, before_is_own = left.ending, left.ends_in_own_words
    after_stop = before_is_own and bool(_ENDS_SENTENCE.search(before))
    if after_stop or before.endswith((",", ";", ":")):
        join = join.lstrip(",.")
    elif before_is_own and before.endswith(("(", "“")):
        join = join.lstrip()
    starts_sentence = bool(_ENDS_SENTENCE.search(join)) or (after_stop and not join.strip())
    join = _settle_own_words(join, False)
    if after_stop:
        join = re.sub(r"\S+", lambda word: capitalised(word[0]), join, count=1)
    join, articles = re.subn(r"((?<=\s)a|(?<=[.!?] )A|^ A)n? $", r"\1 ", join)
    join = _without_second_stop(before, join)
    wording = join.rstrip() if right.clings and not articles else join
    return _Fit(wording, bool(articles), starts_sentence, join == " " and left.leans)


def _without_second_stop(before: str, text: str) -> str:
    return text[1:] if before.endswith((".", "!", "?")) and text[:2] in (".", ". ") else text


@lru_cache(maxsize=10_000)
def _settle_own_words(text: str, starts_unit: bool) -> str:
    """Capitals and articles within the words of a template or a join."""
    text = _AFTER_STOP.sub(lambda found: found[1] + capitalised(found[2]), text)

    def settle(found: re.Match[str]) -> str:
        is_label = found.start() == 0 and not starts_unit  # it goes on from a value, as in "{current}A fuse"
        return found[1] if is_label or not found[2] else found[1][0] + article(found[2])[1:]

    return _ARTICLE.sub(settle, text)


@lru_cache(maxsize=10_000)
def _may_end_in_article(text: str) -> bool:
    return text.rstrip("\"“'‘(").endswith(("a ", "an ", "A ", "An "))


def _settle_last_article(text: str, following: str, previous: Segment | None) -> str:
    if not following or not _may_end_in_article(text):
        return text
    *_, found = None, *_ARTICLE.finditer(text)
    if found is None or found[2].strip("\"“'‘(") or (found.start() == 0 and previous and previous.kind == "value"):
        return text
    return text[: found.start() + 1] + article(following)[1:] + text[found.end() :]
