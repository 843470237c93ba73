"""Writes a true sentence about an invented table by running a query, and breaks it before the answer."""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from d2t.runtime.complete import words
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.queries import Answer, Condition, Query, answer, select
from d2t.runtime.complete.table import Table
from d2t.train.complete.examples import Pair
from d2t.train.complete.generated.tables import Invented, invent, plural, spec

_PHRASINGS = {kind: lines.splitlines() for kind, lines in spec("phrasings").items()}
_SHARES = {
    "lookup": 34, "counted": 3, "reverse": 4, "named": 10, "extreme": 13, "adjective": 12, "doer": 6, "peak": 6,
    "about": 9, "count": 11, "rows": 1, "members": 2, "distinct": 1, "commonest": 1, "sum": 10, "mean": 9,
    "difference": 14, "range": 1, "rival": 1,
}  # fmt: skip
_ABSENT_SHARE = 0.09
_EARLY_BREAK_SHARE = 0.15
_RANKS = {1: [""], 2: ["second ", "second-", "2nd "], 3: ["third ", "third-"], 4: ["fourth "]}


class _UnfitError(Exception):
    """This table has nothing for this phrasing."""


def generated_pairs(generator: random.Random) -> Iterator[Pair]:
    while True:
        invented = invent(generator)
        for kind in generator.choices(list(_SHARES), list(_SHARES.values()), k=6):
            try:
                yield _Writer(generator, invented, kind).pair()
            except _UnfitError:
                continue


class _Writer:
    def __init__(self, generator: random.Random, invented: Invented, kind: str) -> None:
        self.random, self.invented, self.kind, self.index = generator, invented, kind, invented.table.index
        self.template = generator.choice(_PHRASINGS[kind])
        self.row, self.other_row = generator.sample(sorted(self.index.data_rows), 2)
        self.greatest, self.rank = generator.random() < 0.55, generator.choices([1, 2, 3, 4], [12, 5, 2, 1])[0]
        self.column = self._pick(self._fits)
        self.second = self._pick(self._fits_second)
        self.noun = invented.noun if generator.random() < 0.88 else generator.choice(invented.synonyms)
        self.where: tuple[Condition, ...] = ()
        self.condition = ""
        if "{W}" in self.template or (
            "{w}" in self.template and generator.random() < (0.85 if kind == "count" else 0.3)
        ):
            self._limit()
        if "{group" in self.template:
            column = self._pick(lambda at: self.index.columns[at].kind == Kind.CATEGORY)
            self.where, self.condition = (Condition(column, "equal", (self._cell(column),)),), ""
        if "{place}" in self.template:
            self.greatest, self.rank = True, generator.randint(1, 4)
        if kind in ("difference", "rival"):
            self.greatest = (self._need(self._difference()).value or 0) > 0

    def pair(self) -> Pair:
        text, table = self._expand(self.template), self.invented.table
        if self.random.random() < 0.2:
            opener = self._expand(self.random.choice(_PHRASINGS["openers"]))
            year = re.search(r"\d{4}", table.title)
            text = f"{f'In {year[0]}' + self.random.choice([',', '']) if year else opener} {text}"
        before, after = re.sub(r" +(?=[ ,;?]|$)", "", text).split("@", 1)
        before = before[0].upper() + before[1:]
        before = before.lower() if self.random.random() < 0.1 else before
        value = self._need(self._query()).text
        if self.random.random() < _ABSENT_SHARE:
            return Pair(self._without_answer(before), before.rstrip(), "")
        kept = before.split()
        cut = len(kept) - (self.random.choice([1, 1, 2]) if self.random.random() < _EARLY_BREAK_SHARE else 0)
        return Pair(table, " ".join(kept[:cut]), " ".join([*kept[cut:], f"{value}{after}."]))

    def _query(self) -> Query:
        key, kind, column, where = self.invented.key, self.kind, self.column, self.where
        extreme = Query("max" if self.greatest else "min", column, where, rank=self.rank)
        if kind in ("sum", "mean"):
            pair = Condition(key, "equal", (self._cell(key), self._cell(key, self.other_row)))
            return Query(kind, column, (pair,) if "{K}" in self.template else where)
        if kind == "members":
            return Query("count", column, (Condition(column, "equal", (self._cell(column),)),))
        return {
            **dict.fromkeys(("lookup", "counted"), Query("cell", column, row=self.row)),
            **dict.fromkeys(("reverse", "named"), Query("cell", key, row=self.row)),
            **dict.fromkeys(("extreme", "adjective", "doer"), replace(extreme, give=key)),
            **dict.fromkeys(("count", "rows"), Query("count", key, where)),
            "peak": extreme,
            "about": replace(extreme, column=self.second, give=column),
            "difference": self._difference(),
            "range": Query("difference", column, operands=(Query("max", column), Query("min", column))),
            "rival": Query("cell", key, row=self.other_row),
        }.get(kind, Query(kind, column))

    def _difference(self) -> Query:
        key = self.invented.key
        sides = (Condition(key, "equal", (self._cell(key, row),)) for row in (self.row, self.other_row))
        return Query("difference", self.column, operands=tuple(Query("sum", self.column, (side,)) for side in sides))

    def _fits(self, column: int) -> bool:
        attribute, own = self.invented.attributes[column], self.index.columns[column]
        needs = {"{says}": "says", "{said}": "says", "{names}": "names", "{did}": "verb", "{do}": "verb"}
        needs |= {"{est}": "most" if self.greatest else "least", "{er}": "most"}
        needs |= {"{ours}": "ours", "{agent}": "agent", "{doing}": "verb"}
        if any(slot in self.template and entry not in attribute for slot, entry in needs.items()):
            return False
        if self.kind in ("reverse", "named"):
            return len(own.rows_of.get(self._cell(column), ())) == 1
        if self.kind in ("members", "distinct", "commonest"):
            return own.kind == Kind.CATEGORY
        if self.kind == "counted":
            return own.kind == Kind.NUMBER and own.header.endswith("s")
        return self.kind in ("lookup", "about", "count", "rows", "adjective") or self._adds_up(column)

    def _fits_second(self, column: int) -> bool:
        if "{gest}" in self.template and self._adjectives(column) is None:
            return False
        return column != self.column and (self.kind != "about" or self._adds_up(column))

    def _adjectives(self, column: int) -> str | None:
        return self.invented.attributes[column].get("most" if self.greatest else "least")

    def _limit(self) -> None:
        """Narrow the rows to a group, or to those past a bound."""
        attributes = self.invented.attributes
        if self.random.random() < (0.5 if self.kind == "count" else 0.85):
            column = self._pick(lambda at: self.index.columns[at].kind == Kind.CATEGORY and "group" in attributes[at])
            test, value = "equal", self._cell(column)
            phrases = [*attributes[column]["group"].split("|") * 2, "(with|whose|where the) {h} (is |)@"]
        else:
            column = self._pick(lambda at: self._adds_up(at) and (at != self.column or self.kind == "count"))
            test = self.random.choice(["above", "above", "below", "below", "at least"])
            value, phrases = self._cell(column).split()[0], [*_PHRASINGS[test]]
            if "verb" in attributes[column] and test != "at least":
                _, did, what = attributes[column]["verb"].split("/")
                phrases += [
                    f"(that|which) {did} {'(more than|over)' if test == 'above' else '(less than|under)'} @ {what}"
                ] * 2
        self.where = (Condition(column, test, (value,)),)
        self.condition = (
            self._choose(self.random.choice(phrases)).replace("{h}", self._header(column)).replace("@", value)
        )
        if len(select(self.index, self.where) or ()) < (1 if self.kind == "count" else 2):
            raise _UnfitError

    def _without_answer(self, prefix: str) -> Table:
        """The table less the row, the group or the column that the prefix asks about."""
        table, key = self.invented.table, self.invented.key
        gone = [(key, self._cell(key)), *((c.column, c.values[0]) for c in self.where if c.test == "equal")]
        gone = [(column, text) for column, text in gone if text.lower() in prefix.lower()]
        if gone and self.random.random() < 0.55:
            column, text = self.random.choice(gone)
            return Table(table.header, [row for row in table.rows if row[column] != text], table.title)
        said = re.search(r"\{(h|says|ours|est)\}", self.template) and self.kind not in (
            "reverse",
            "named",
            "members",
            "about",
        )
        if not said or (self.kind in ("lookup", "adjective") and self._has_twin()):
            raise _UnfitError
        header, *rows = ([*row[: self.column], *row[self.column + 1 :]] for row in (table.header, *table.rows))
        return Table(header, rows, table.title)

    def _has_twin(self) -> bool:
        """Whether another column could answer in this one's place."""
        own = self.index.columns[self.column]
        return any(column.topics & own.topics for column in self.index.columns if column is not own)

    def _expand(self, template: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda match: self._slot(match[1]), self._choose(template))

    def _slot(self, name: str) -> str:
        key, attribute, noun = self.invented.key, self.invented.attributes[self.column], self.noun
        rank, side = self.random.choice(_RANKS[self.rank]), 0 if self.greatest else 1

        def either(greater: str, lesser: str) -> str:
            return self._choose(f"({(greater, lesser)[side]})")

        slots: dict[str, Callable[[], str]] = {
            "S": lambda: self._subject(self.row),
            "T": lambda: self._subject(self.other_row),
            "K": lambda: self._cell(key),
            "L": lambda: self._cell(key, self.other_row),
            "n": lambda: noun,
            "ns": lambda: plural(noun),
            "h": lambda: self._header(self.column),
            "hs": lambda: plural(self._header(self.column)),
            "g": lambda: self._header(self.second),
            "v": lambda: self._cell(self.column),
            "gv": lambda: self._unique(self.second),
            "x": lambda: self._need(replace(self._query(), give=None)).text,
            "w": lambda: self.condition,
            "W": lambda: self.condition,
            "says": lambda: self._says(self.column),
            "said": lambda: self._says(self.column).replace("@", self._cell(self.column)),
            "theirs": lambda: self._says(self.column).replace("@", self._cell(self.column, self.other_row)),
            "other": lambda: self._says(self.second).replace("@", self._unique(self.second)),
            "group": lambda: f"{self.where[0].values[0]} {self.random.choice([noun, noun, ''])}",
            "groups": lambda: f"{self.where[0].values[0]} {plural(noun)}",
            "filler": lambda: self.random.choice(_PHRASINGS["fillers"][0].split()),
            "vague": lambda: plural(self.random.choice(_PHRASINGS["verbs"][0].split()).split("/")[0]),
            "vague_ed": lambda: self.random.choice(_PHRASINGS["verbs"][0].split()).split("/")[1],
            "plain": lambda: self.random.choice(_PHRASINGS["verbs"][0].split()).split("/")[0],
            "ours": lambda: self._says(self.column, "ours").replace("&", self._subject(self.row)),
            "agent": lambda: self._choose(f"({attribute['agent']})"),
            "doing": lambda: attribute["verb"].split("/")[0].removesuffix("e") + "ing",
            "gest": lambda: rank + self._choose(f"({self._adjectives(self.second)})"),
            "hverb": self._header_as_verb,
            "place": lambda: ("first", "second", "third", "fourth")[self.rank - 1],
            "er": lambda: self._comparative(either(attribute.get("most", ""), attribute.get("least", ""))),
            "names": lambda: self._choose(f"({attribute['names']})"),
            "most": lambda: (
                rank
                + either(
                    "most|highest|highest|largest|greatest|biggest|top|best|maximum",
                    "fewest|lowest|lowest|least|smallest|minimum",
                )
            ),
            "high": lambda: rank + either("highest|top|largest|leading", "lowest|bottom|smallest"),
            "many": lambda: rank + either("most", "least|fewest"),
            "est": lambda: rank + either(attribute.get("most", ""), attribute.get("least", "")),
            "more": lambda: either("more|higher|greater|larger", "less|lower|fewer|smaller"),
            "many_er": lambda: either("more", "fewer|less"),
            "exceeds": lambda: either(
                "exceeds|beats|leads|is ahead of|tops|surpasses|outstrips",
                "trails|lags behind|is behind|falls short of",
            ),
            "do": lambda: attribute["verb"].split("/")[0],
            "did": lambda: attribute["verb"].split("/")[1],
            "what": lambda: attribute["verb"].split("/")[2],
        }
        return slots[name]()

    def _header_as_verb(self) -> str:
        """`Yield` as `yielded`. It is seldom good English, but a header is often used so."""
        word = self._header(self.column).split()[-1].removesuffix("s")
        return word if word.endswith("ed") else self.random.choice([plural(word), word.removesuffix("e") + "ed"])

    def _comparative(self, superlative: str) -> str:
        if not re.search(r"est$|^most |^least ", superlative):
            raise _UnfitError
        return re.sub(r"est$", "er", superlative.replace("most ", "more ").replace("least ", "less "))

    def _says(self, column: int, entry: str = "says") -> str:
        if entry not in self.invented.attributes[column]:
            raise _UnfitError
        phrase = self.random.choice(self.invented.attributes[column][entry].split("|"))
        return phrase.replace(" in @", " on @") if self.index.columns[column].kind == Kind.DATE else phrase

    def _unique(self, column: int) -> str:
        if len(self.index.columns[column].rows_of[self._cell(column)]) > 1 and "{S}" not in self.template:
            raise _UnfitError
        return self._cell(column)

    def _subject(self, row: int) -> str:
        name, noun = self._cell(self.invented.key, row), self.invented.noun
        return self.random.choice(
            [name] * 5 + [f"the {name} {noun}", f"the {name} {noun}", f"{noun} {name}", f"the {name}"]
        )

    def _header(self, column: int) -> str:
        """Its own header, or now and then another that it might have had."""
        header = self.index.columns[column].header
        if self.random.random() < 0.12:
            header = self.random.choice(self.invented.attributes[column]["headers"].split("|"))
        return re.sub(r" ?\(.*", "", words.spaced(header)).lower()

    def _choose(self, template: str) -> str:
        return re.sub(r"\(([^()]*)\)", lambda match: self.random.choice(match[1].split("|")), template)

    def _cell(self, column: int, row: int | None = None) -> str:
        return self.index.text(self.row if row is None else row, column)

    def _adds_up(self, column: int) -> bool:
        return self.index.columns[column].kind in (Kind.NUMBER, Kind.MONEY, Kind.PERCENT)

    def _pick(self, fits: Callable[[int], bool]) -> int:
        if not (columns := list(filter(fits, self.invented.attributes))):
            raise _UnfitError
        return self.random.choice(columns)

    def _need(self, query: Query) -> Answer:
        if not (found := answer(self.index, query)):
            raise _UnfitError
        return found
