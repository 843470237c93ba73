"""The rules that settle spacing, capitals, a/an and the last full stop."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from d2t.runtime.stitch.articles import article

Kind = Literal["value", "template", "join"]

_CLOSERS = "\"'”’)]"
_CLINGING = (*",.;:!?)]", "'s", "’s")
_ABBREVIATION = (
    r"(?<!\b[A-Za-z])(?<!\b(?:[Nn]o|vs|St|Dr|Mr|Ms|Co|ca|sq|ft|oz|lb))(?<!\b(?:Mrs|Inc|Ltd|etc|est|min|max))"
)
_STOP = rf"(?:{_ABBREVIATION}(?<!approx)(?<!incl)(?<!excl)(?<!\.)\.|[!?])[\"”’)]?"
_ENDS_SENTENCE = re.compile(rf"{_STOP}\s*$")
_AFTER_STOP = re.compile(rf"({_STOP}\s+)(\S+)")
# A capital "A" is an article only where a sentence starts; elsewhere it is a label, as in "Vitamin A".
_ARTICLE = re.compile(r"(?<![^\s(\"“])(an?|(?:^|(?<=[.!?] ))An?)(?= (?!(?:and|or|is|are|of|in|on|at|if)\b)(.*))")
_ORDINARY_WORD = re.compile(r"[^\W\d_]+(?:[-'’/][^\W_]+)*[^\w\s]*(?:\s|$)")


class Segment(NamedTuple):
    text: str
    kind: Kind
    field: str | None = None


_FULL_STOP = Segment(".", "join")


def settle_phrase(segments: Sequence[Segment]) -> tuple[Segment, ...]:
    """Apply the rules inside one unit."""
    settled: list[Segment] = []
    for index, segment in enumerate(segments):
        text, previous = segment.text, settled[-1] if settled else None
        if segment.kind == "template":
            if previous is None or previous.text.endswith(" "):
                text = text.lstrip()
            text = _settle_own_words(text, previous is None)
            text = _settle_last_article(text, segments[index + 1].text if index + 1 < len(segments) else "", previous)
            text = _without_second_stop(previous.text if previous else "", text)
        if previous and previous.text.endswith(" ") and ends_sentence(previous):
            text = capitalised(text)
        if text:
            settled.append(segment if text is segment.text else segment._replace(text=text))
    if settled and settled[-1].kind == "template":
        last = settled.pop()
        settled += [last._replace(text=text)] if (text := last.text.rstrip()) else []
    return tuple(settled)


def spaced(wording: str) -> str:
    """A join with the spaces that it needs on each side."""
    words = " ".join(wording.split())
    if wording in ("-", "–", "/") or "\n" in wording:  # as in "3-1", or a line break that the user laid out
        return wording
    before = "" if words.startswith(_CLINGING) or not words else " "
    return before + re.sub(r" (?=[,.](?: |$))", "", words) + ("" if words.endswith(("(", "[", "“")) else " ")


def assemble(phrases: Sequence[Sequence[Segment]], joins: Sequence[str]) -> list[Segment]:
    """Splice the units and their `spaced` joins into one text."""
    segments = list(phrases[0])
    segments[0] = _starting_sentence(segments[0])
    for join, phrase in zip(joins, phrases[1:], strict=True):
        last, first = segments[-1], phrase[0]
        is_own = last.kind == "template"
        wording, needs_article, starts_sentence = _fit(join, last.text[-12:] if is_own else last.text[-1], is_own)
        if needs_article:
            wording = wording[:-1] + article(first.text)[1:] + " "
        elif wording == " " and leans(last):
            segments[-1] = last._replace(text=_settle_last_article(f"{last.text} ", first.text, last)[:-1])
        if clings(first):
            wording = wording.rstrip()
        if wording:
            segments.append(Segment(wording, "join"))
        segments += (_starting_sentence(first), *phrase[1:]) if starts_sentence else phrase
    return _with_last_stop(segments)


def _with_last_stop(segments: list[Segment]) -> list[Segment]:
    *rest, last = segments
    if last.kind == "template" and last.text.endswith((",", ";", ":")):
        return [*rest, last._replace(text=last.text[:-1] + ".")]
    ending = last.text.rstrip(_CLOSERS) or (rest[-1].text if rest else "")
    return segments if ending.endswith((".", "!", "?", "…", "。")) else [*segments, _FULL_STOP]


def clings(first: Segment) -> bool:
    """Whether a unit starts with the template's own punctuation, so that nothing can come before it."""
    return first.kind == "template" and first.text.startswith(_CLINGING)


def leans(last: Segment) -> bool:
    """Whether a unit ends with the template's own article or bracket, so that nothing can come after it."""
    return last.kind == "template" and (last.text in ("a", "an") or last.text.endswith((" a", " an", " the", "(", "“")))


def ends_sentence(segment: Segment) -> bool:
    """A value's own full stop, as in "Acme Inc.", says nothing about the sentence."""
    return segment.kind != "value" and bool(_ENDS_SENTENCE.search(segment.text[-12:]))


def capitalised(text: str) -> str:
    """With a first capital, unless that would misspell the first word, as it would "iPad" or "shop.example"."""
    if not text[:1].islower() or len(text[0].title()) > 1:
        return text
    word = _ORDINARY_WORD.match(text)
    return text[0].title() + text[1:] if word and re.split("[-/]", word[0])[0].islower() else text


def _starting_sentence(segment: Segment) -> Segment:
    text = capitalised(segment.text)
    return segment if text is segment.text else segment._replace(text=text)


@lru_cache(maxsize=10_000)
def _fit(join: str, before: str, before_is_own: bool) -> tuple[str, bool, bool]:
    """A join as it reads after `before`; whether it ends in "a", to be settled; whether a sentence starts after it."""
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
    return _without_second_stop(before, join), bool(articles), starts_sentence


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


def _settle_last_article(text: str, following: str, previous: Segment | None) -> str:
    if not following or not text.rstrip("\"“'‘(").endswith(("a ", "an ", "A ", "An ")):
        return text
    *_, found = None, *_ARTICLE.finditer(text)
    if found is None or found[2].strip("\"“'‘(") or (found.start() == 0 and previous and previous.kind == "value"):
        return text
    return text[: found.start() + 1] + article(following)[1:] + text[found.end() :]
