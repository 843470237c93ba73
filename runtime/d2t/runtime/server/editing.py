"""What the playground's editor needs to know of a template's text: where an error is, and how to pin a join."""

import re

import tomlkit

_TOML_PLACE = re.compile(r"\(at (?:line (\d+), column \d+|end of document)\)")
_NAMED_KEY = re.compile(
    r"(?:unit|the join) '(.+?)'[: ]|'(.+?)' is not a key|(plans?|choose|decimal|dates|missing|joins)\b"
)
_QUOTED_SLOT = re.compile(r"\{[^{}]+\}|when = \".*?\"")


def line_of_error(source: str, message: str) -> int | None:
    """The line, from 1, that a template's error is about."""
    lines = source.split("\n")
    if place := _TOML_PLACE.search(message):
        return int(place[1]) if place[1] else len(source.rstrip().split("\n"))
    if not (named := _NAMED_KEY.search(message)):
        return None
    key = named[1] or named[2] or ("plans" if named[3] == "plan" else named[3])
    defines = re.compile(rf"""\s*(\[+\s*(units\.)?)?["']?{re.escape(key)}["']?\s*[=.\]]""")
    start = next((at for at, line in enumerate(lines) if defines.match(line)), None)
    if start is not None and (slot := _QUOTED_SLOT.search(message, named.end())):
        # A unit's candidates may take several lines.
        start = next((at for at in range(start, len(lines)) if slot[0].rstrip("}") in lines[at]), start)
    return None if start is None else start + 1


def with_pin(source: str, left: str, right: str, wording: str | None, *, after_any: bool) -> str:
    """`source` with this join pinned, or with no wording unpinned. Comments and layout stay as they are."""
    document = tomlkit.parse(source.removeprefix("\ufeff"))
    joins = document.setdefault("joins", tomlkit.table())
    spelt = {tuple(side.strip() for side in key.split(">")): key for key in joins}
    if wording is None:
        applying = [spelt[key] for key in ((left, right), ("*", right), (left, "*"), ("*", "*")) if key in spelt]
        if applying:
            del joins[applying[0]]
    else:
        if after_any and (left, right) in spelt:
            del joins[spelt[left, right]]  # It would overrule the new pin.
        left = "*" if after_any else left
        joins[spelt.get((left, right), f"{left} > {right}")] = wording
    return tomlkit.dumps(document)
