"""Guesses how a column would be said, from its name and its values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import cached_property
from typing import Any

from d2t.runtime.templates.plurals import english
from d2t.runtime.values.amounts import parse_amount
from d2t.runtime.values.blanks import is_error, is_placeholder
from d2t.runtime.values.dates import read_moments
from d2t.runtime.values.flags import yes_or_no
from d2t.runtime.values.units import unit_of

_IDENTIFIER = re.compile(r"(.* )?(id|sku|ean|upc|gtin|isbn|uuid|code|barcode|ref|key|index|slug|handle)|column \d+")
_SUBJECTS = r"((product|item|full|display) )?(name|title)", r"product|item|model", r".*\b(name|title)"
_KIND = re.compile(r"(.* )?(type|kind|category|genre)")
_MONEY = re.compile(r".*\b(price|cost|fee|rent|salary|revenue|rrp|msrp)\b.*")
_CURRENCIES = {"gbp": "GBP", "£": "GBP", "usd": "USD", "$": "USD", "eur": "EUR", "€": "EUR", "jpy": "JPY"}
_SYMBOLS = "mm cm m km mg g kg lb oz ml W kW kWh V mAh MB GB TB mph"
_MEASURES = {unit.lower(): f" {unit}" for unit in _SYMBOLS.split()}
_MEASURES |= {"c": "°C", "°c": "°C", "°f": "°F", "%": "%", "pct": "%", "percent": "%", "kmh": " km/h", "l": " litres"}
_WORDINGS = {  # by the last word of the column's name; @ is the slot
    "brand|maker|manufacturer|author|artist|publisher": "by @",
    "colou?rs": "available in @",
    "colou?r|city|town|country|region|location|area": "in @",
    "material|fabric": "made of @",
    "origin": "from @",
    "near": "near @",
    "venue|stadium": "at @",
    "food|cuisine": "@ food",
    "size": "in size @",
}
_PARTICIPLE = re.compile(r"(\w{3,}ed|born|built|made|sold)( (by|in|on|at))?")
_RESERVED = frozenset({"and", "or", "not", "in", "is", "if", "else", "true", "false", "none", "field"})


class Place(IntEnum):
    """Where a unit belongs in the text."""

    SUBJECT = auto()
    KIND = auto()
    DETAIL = auto()
    PRICE = auto()
    LEFT_OUT = auto()


@dataclass(frozen=True)
class Guess:
    place: Place
    say: str
    when: str = ""
    advice: str = ""


@dataclass(frozen=True)
class Column:
    name: str
    values: Sequence[Any]  # those that are not blank

    @cached_property
    def words(self) -> list[str]:
        spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|ID)", " ", self.name)
        return re.findall(r"°?[^\W_]+|[£$€%]", spaced.lower())

    @cached_property
    def label(self) -> str:
        """The name in running text, less any unit of measure or currency."""
        has_unit = len(self.words) > 1 and self.words[-1] in _MEASURES | _CURRENCIES and self._are(r"[-\d., ]+")
        return " ".join(self.words[:-1] if has_unit else self.words)

    @cached_property
    def identifier(self) -> str:
        return "_".join(re.findall(r"[^\W_]+", " ".join(self.words)))

    @cached_property
    def field(self) -> str:
        """The column in an expression."""
        if self.identifier.isascii() and self.identifier.isidentifier() and self.identifier not in _RESERVED:
            return self.identifier
        return "field('{}')".format(re.sub(r"['\\\s]", " ", self.name))

    @cached_property
    def texts(self) -> list[str]:
        texts = (str(value).strip() for value in self.values)
        return [text for text in texts if not says_nothing(text)]

    @property
    def subject_rank(self) -> int | None:
        """How surely this column names the record: 0 is surest, and None is not at all."""
        if self.guess().place is Place.LEFT_OUT or not all(isinstance(value, str) for value in self.values):
            return None
        named = next((rank for rank, name in enumerate(_SUBJECTS) if re.fullmatch(name, self.label)), None)
        if named is not None or self._are(r"[^A-Za-z]*"):
            return named
        return len(_SUBJECTS) + (len(set(self.texts)) < 0.8 * len(self.texts))

    def slot(self, filter_: str = "") -> str:
        return f"{{{self.field}{' | ' * bool(filter_)}{filter_}}}"

    def guess(self) -> Guess:
        guess = self._guess()
        if self.name.isupper():
            return guess
        # `US Gross` is "a US gross". Slots are left alone.
        capitals = {word.lower(): word for word in re.findall(r"(?<![^\W_])[A-Z]{2,}(?![^\W_])", self.name)}
        return replace(
            guess,
            say=re.sub(
                r"\{.*?\}|\w+",
                lambda word: capitals.get(word[0], word[0]) if not unit_of(word[0]) else word[0],
                guess.say,
            ),
        )

    def _guess(self) -> Guess:
        if reason := self._reason_to_leave_out():
            return Guess(Place.LEFT_OUT, self.slot(), advice=reason)
        if any(isinstance(value, list) for value in self.values):
            return Guess(Place.DETAIL, self._labelled(self.slot("series")))
        is_flag = all(yes_or_no(text) is not None for text in self.texts)
        if is_flag or (self._are("[01]") and self.words[:1] in (["is"], ["has"])):
            say = re.sub("^(is|has) ", "", self.label)
            return Guess(Place.DETAIL, say or self.slot(), f"{self.field} == true")
        days = [[moment for moment in read_moments(text) if moment.day and not text.isdecimal()] for text in self.texts]
        if all(len(readings) == 1 for readings in days):
            return Guess(Place.DETAIL, self._dated("on", self.slot("date('d MMMM y')")))
        if all(days):
            advice = (
                'To spell dates out, add | date(\'d MMMM y\'), and put dates = "day-first" or "month-first" on top.'
            )
            return Guess(Place.DETAIL, self._dated("on", self.slot()), advice=advice)
        amounts = (parse_amount(text, ".") or parse_amount(text, ",") for text in self.texts)
        if all(amount and (amount.is_percentage or not amount.unit) for amount in amounts):
            return self._number()
        return self._text()

    def _reason_to_leave_out(self) -> str:
        if not self.texts:
            return "It is empty."
        if _IDENTIFIER.fullmatch(self.label):
            return f"It looks like an id. To carry it into the output, use --keep {self.identifier}."
        if any(isinstance(item, dict) for value in self.values for item in (value if type(value) is list else [value])):
            return f"It holds objects. Name a part of one, as in {{{self.field}.part}}."
        if self._are(r"https?://\S+|\S+@\S+|\S+\.(jpe?g|png|webp|gif)"):
            return "It holds links or addresses."
        return "It is prose already." if sum(map(len, self.texts)) > 100 * len(self.texts) else ""

    def _number(self) -> Guess:
        unit = self.words[-1] if self.label != " ".join(self.words) else ""
        plain = self._are(r"-?\d+(\.\d+)?")
        if unit in _CURRENCIES or _MONEY.fullmatch(self.label):
            code = _CURRENCIES.get(unit)
            amount = self.slot(f"currency('{code}')" if code and plain else "") + (
                f" {code}" if code and not plain else ""
            )
            advice = "For a currency sign, add | currency('GBP') or your own code." if plain and not code else ""
            say = f"priced at {amount}" if self.label == "price" else self._of(amount)
            return Guess(Place.PRICE, say, advice=advice)
        if unit:
            return Guess(Place.DETAIL, self._of(self.slot() + _MEASURES[unit]))
        if self._are(r"(1[5-9]|20)\d\d") and (_PARTICIPLE.fullmatch(self.label) or "year" in self.words):
            return Guess(Place.DETAIL, self._dated("in", self.slot()))
        noun = re.sub("^(number of|num|no of) ", "", self.label)
        if self._are(r"\d+") and noun:
            if noun.isascii() and not noun.endswith(("ss", "us")) and (singular := english().singular_noun(noun)):
                first, _, last = noun.rpartition(" ")
                if first and last in ("years", "months", "days", "hours", "minutes"):
                    return Guess(Place.DETAIL, f"a {first} of " + self.slot(f"quantity('{last[:-1]}')"))
                return Guess(Place.DETAIL, self.slot(f"quantity('{singular}')"))
            if noun in ("staff", "people") or re.fullmatch(r"\w+[^s]s \w+", noun):
                return Guess(Place.DETAIL, f"{self.slot()} {noun}")
        return Guess(Place.DETAIL, self._of(self.slot()))

    def _text(self) -> Guess:
        separator = next((mark for mark in ";|" if sum(mark in text for text in self.texts) * 4 >= len(self.texts)), "")
        slot = self.slot(f"series('{separator}')" if separator else "")
        if _KIND.fullmatch(self.label):
            return Guess(Place.KIND, slot)
        if self._are(r"\d.*") and not separator and self.label != "size":
            return Guess(Place.PRICE if _MONEY.fullmatch(self.label) else Place.DETAIL, self._of(slot))
        return Guess(Place.DETAIL, self._labelled(slot))

    def _labelled(self, slot: str) -> str:
        for names, wording in _WORDINGS.items():
            if re.fullmatch(f"({names})s?", self.label):
                return wording.replace("@", slot)
        if not self.label or self.label in ("features", "amenities", "facilities", "highlights"):
            return slot
        return f"{self.label} {slot}" if _PARTICIPLE.fullmatch(self.label) else f"{slot} as its {self.label}"

    def _dated(self, preposition: str, slot: str) -> str:
        if participle := _PARTICIPLE.fullmatch(self.label.removeprefix("year ").removeprefix("date ")):
            return f"{participle[1]} {preposition} {slot}"
        return {"date": f"on {slot}", "year": f"from {slot}"}.get(self.label) or self._of(slot)

    def _of(self, slot: str) -> str:
        return f"a {self.label} of {slot}" if self.label else slot

    def _are(self, pattern: str) -> bool:
        return all(re.fullmatch(pattern, text, re.IGNORECASE) for text in self.texts)


def says_nothing(text: str) -> bool:
    return is_placeholder(text) or is_error(text)
