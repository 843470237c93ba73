"""Writes the model's joins into a copy of the template, as pins to edit."""

from collections import defaultdict

import tomlkit

from d2t.runtime.catalogue.review.joins import DistinctJoin, Tally
from d2t.runtime.catalogue.review.reports import pin_line
from d2t.runtime.catalogue.run.failures import counted
from d2t.runtime.files.formats import one_line

_CONTEXT = 35  # characters on each side of a join


def with_pins(template_source: str, tally: Tally) -> str:
    """The template with a pin for each gap that had none. Where the model had several wordings, the commonest wins."""
    wordings: defaultdict[str, list[DistinctJoin]] = defaultdict(list)
    for join in tally.least_confident_first():
        if not join.pinned:
            wordings[join.key].append(join)

    document = tomlkit.parse(template_source)
    joins = tomlkit.table()
    if isinstance(document.get("joins"), tomlkit.items.Table):
        joins = document["joins"]
    else:
        joins.update(document.pop("joins", {}))  # an inline table cannot hold comments
        document["joins"] = joins
    for key, found in wordings.items():
        commonest, *others = sorted(found, key=lambda join: -join.count)
        joins.add(tomlkit.nl())
        joins.add(tomlkit.comment(_evidence(commonest)))
        joins.add(key, commonest.wording)
        for join in others:
            joins.add(tomlkit.comment(f"or {pin_line(join)}  {_evidence(join)}"))
    return tomlkit.dumps(document)


def _evidence(join: DistinctJoin) -> str:
    _, before, wording, after = join.example.shortened(_CONTEXT)
    example = one_line(f"{before}[{wording}]{after}")
    return f"{counted(join.count, 'use')}, confidence {join.confidence:.2f}: {example}"
