"""Pins a join in a template's text, for the playground's editor."""

import tomlkit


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
