"""Invents a table of the kind that a business keeps."""

import calendar
import random
import tomllib
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from d2t.runtime.complete.table import Table


def spec(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


_THINGS, _ATTRIBUTES, _NAMES = spec("things"), spec("attributes"), spec("names")
_DATE_STYLES = ("%Y-%m-%d", "%d %B %Y", "%B %d, %Y", "%d %b %Y", "%d/%m/%Y")


@dataclass(frozen=True)
class Invented:
    table: Table
    noun: str
    synonyms: list[str]  # for the noun, loosely
    key: int  # the column that names the rows
    attributes: dict[int, dict[str, str]]  # of the other columns


def invent(generator: random.Random) -> Invented:
    thing = generator.choice(list(_THINGS.values()))
    noun, count = generator.choice(thing["nouns"].split()), generator.randint(4, 12)
    attributes = [_ATTRIBUTES[name] for name in generator.sample(thing["has"].split(), generator.randint(3, 7))]
    attributes += [_odd(generator) for _ in range(generator.choice([0, 0, 1, 2]))]
    generator.shuffle(attributes)
    key_header = generator.choice(
        [noun, noun, noun, "name", f"{noun} name" if thing["names"] != "code" else f"{noun} ID"]
    )
    columns: dict[str, tuple[list[str], dict[str, str]]]
    columns = {key_header[0].upper() + key_header[1:]: (_names(generator, thing["names"], count), {})}
    if thing["names"] != "code" and generator.random() < 0.12:
        columns = {"ID": (_names(generator, "code", count), _ATTRIBUTES["code"])} | columns
    key = len(columns) - 1
    for attribute in attributes:
        header = generator.choice(attribute["headers"].split("|"))
        columns.setdefault(header, (_values(generator, attribute, count), attribute))
    style = generator.choice([str, str, str, str.title, lambda header: header.lower().replace(" ", "_")])
    year, topic = generator.randint(2018, 2026), generator.choice(["summary", "report", "list", "figures", "overview"])
    title = generator.choice(
        ["", f"{noun} {topic}", f"{noun} {topic} {year}", f"{plural(noun)} in {year}", f"our {plural(noun)}"]
    )
    table = Table(
        map(style, columns), zip(*(values for values, _ in columns.values()), strict=True), title.capitalize()
    )
    return Invented(
        table,
        noun,
        thing["nouns"].split(),
        key,
        {at: entry for at, (_, entry) in enumerate(columns.values()) if at != key},
    )


def plural(noun: str) -> str:
    if noun == "person":
        return "people"
    if noun.endswith("y") and noun[-2:-1] not in "aeo":
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "ch", "sh", "x")) else "s")


def _odd(generator: random.Random) -> dict[str, str]:
    qualifier = generator.choice(_NAMES["qualifiers"])
    if generator.random() < 0.6:
        header, values = (
            generator.choice(_NAMES["odd_measures"].split()),
            f"1 {generator.choice([30, 900, 50000])} #|#|#|$|.|#%",
        )
        return {"headers": (qualifier + header).capitalize(), "values": values}
    header, values = (
        generator.choice(_NAMES["odd_labels"].split()),
        generator.choice(["person", "firm", "town", "title"]),
    )
    return {"headers": (qualifier + header).capitalize(), "values": values, "group": f"with {header.lower()} @"}


def _names(generator: random.Random, kind: str, count: int) -> list[str]:
    if kind == "month":
        return list(calendar.month_name[1 : count + 1])
    numbers = generator.sample(range(100, 9999), count)
    if kind == "code":
        lead = generator.choice(["INV-", "A", "", "PO-", "#", "TK", "SH-0"])
        return [f"{lead}{number}" for number in numbers]
    if kind == "phone":
        return [f"555 {number:04}" for number in numbers]
    if kind == "email":
        return [f"{name.split()[0].lower()}@example.com" for name in _names(generator, "person", count)]
    starts, ends = _NAMES["parts"][kind]
    firsts = starts.split()
    firsts = generator.sample(firsts, count) if count <= len(firsts) else generator.choices(firsts, k=count)
    return [first + generator.choice(ends.split("|")) for first in firsts]


def _values(generator: random.Random, attribute: dict[str, str], count: int) -> list[str]:
    kind = attribute["values"]
    if kind == "time" and generator.random() < 0.6:
        return [str(year) for year in generator.sample(range(1975, 2018), count)]
    if kind in ("time", "date"):
        style = generator.choice(_DATE_STYLES)
        days = (date(2021, 1, 1) + timedelta(generator.randrange(1500)) for _ in range(count))
        return [day.strftime(style) for day in days]
    if kind == "clock":
        return [f"{generator.randint(6, 21):02}:{generator.randrange(0, 60, 5):02}" for _ in range(count)]
    if kind[0].isdigit():
        low, high, styles = kind.split(" ", 2)
        style = generator.choice(styles.split("|"))
        if style == "$":
            style = generator.choice(["$", "£", "€", ""]) + generator.choice(["{:,.0f}", "{:,.2f}", "{:.0f}"])
        else:
            style = {"#": generator.choice(["{:,.0f}", "{:.0f}"]), ".": "{:.1f}"}[style[0]] + style[1:]
        return [style.format(generator.uniform(int(low), int(high))) for _ in range(count)]
    if "|" in kind:
        return generator.choices(generator.sample(kind.split("|"), 3), k=count)
    if "group" in attribute and generator.random() < 0.4:
        return generator.choices(_names(generator, kind, 3), k=count)
    return _names(generator, kind, count)
