"""The E2E data set (Novikova et al., 2017): its records, a check of their slots, and a control with no model."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import open_records
from d2t.runtime.stitch.result import Stitched
from d2t.runtime.templates.articles import article

TEMPLATE = Path(__file__).with_name("e2e.toml")
_SLOT = re.compile(r"\s*([^,\[]+)\[([^\]]*)\]")
_FRIENDLY = re.compile(r"(\bnot |\bnon[- ]|n't )?(?:a )?(?:family|kid|child|children)s?[- ]friendly")


class Item(NamedTuple):
    record: dict[str, str]
    references: list[str]


class SlotFaults(NamedTuple):
    dropped: int  # texts that lack a value of their record
    changed: int  # texts that give a value which their record lacks


def read_items(path: Path) -> list[Item]:
    """One item for each meaning representation, in the order of its first row."""
    references: dict[str, list[str]] = {}
    with open_records(path) as rows:
        if not {"mr", "ref"} <= {column.strip().lower() for column in rows.columns}:
            raise D2TError(f"{path} needs the columns 'mr' and 'ref', as in E2E's devset.csv and testset_w_refs.csv.")
        for number, row in enumerate(rows, 1):
            if isinstance(row, RecordError):
                raise D2TError(f"{path}, row {number}: {row}")
            cells = {column.strip().lower(): str(cell or "") for column, cell in row.items()}
            references.setdefault(cells["mr"], []).append(cells["ref"])
    if not references:
        raise D2TError(f"{path} has no rows. Give E2E's devset.csv or testset_w_refs.csv.")
    return [Item(dict(_SLOT.findall(meaning)), own) for meaning, own in references.items()]


def slot_faults(texts: Sequence[str], records: Sequence[Mapping[str, str]]) -> SlotFaults:
    """Looks for each value in the text itself, and so does not rely on the spans. A paraphrase counts as dropped."""
    known = {value.lower() for record in records for field, value in record.items() if field != "familyFriendly"}
    any_value = re.compile("|".join(rf"(?<!\w){re.escape(value)}(?!\w)" for value in sorted(known, key=len)[::-1]))
    dropped = changed = 0
    for text, record in zip(texts, records, strict=True):
        said = any_value.findall(text.lower())
        said += ["no" if negation else "yes" for negation in _FRIENDLY.findall(text.lower())]
        wanted = [value.lower() for value in record.values()]
        dropped += any(said.count(value) < wanted.count(value) for value in wanted)
        changed += any(value not in wanted for value in said)
    return SlotFaults(dropped, changed)


def joined_by_rule(result: Stitched) -> str:
    """The same units as "A is a B, C and D."."""
    units = [""]
    for start, end, kind, _ in result.spans:
        if kind == "join":
            units.append("")
        else:
            units[-1] += result.text[start:end]
    subject, *others = filter(None, units)
    if not others:
        return f"{subject}."
    listed = f"{', '.join(others[:-1])} and {others[-1]}" if len(others) > 1 else others[0]
    return f"{subject} is {article(listed)} {listed}."
