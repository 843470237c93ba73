"""Reads a column's cells together, since the others often settle what one alone leaves open."""

import re
from collections.abc import Collection
from decimal import Decimal

from d2t.runtime.values.amounts import POWERS, Amount, with_scale
from d2t.runtime.values.cells import Notation
from d2t.runtime.values.dates import DATE_ORDERS, Moment

_ORDINAL_ENDINGS = {"st", "nd", "rd", "th"}
_VERSION = re.compile(r"[vV]?(\d{1,5}(?:\.\d{1,5}){0,3})")
_VERSION_HEADER = re.compile(r"version|\b(?:ver|firmware|release|revision|rev|build)\b", re.IGNORECASE)


def read_amounts(cells: Collection[str], notation: Notation) -> dict[str, Amount]:
    """Those that are amounts."""
    amounts = {cell: amount for cell in cells if (amount := notation.amount(cell))}
    endings = {amount.after.strip().lower() for amount in amounts.values()} - {""}
    if endings and endings <= _ORDINAL_ENDINGS:
        return {cell: amount._replace(after="") for cell, amount in amounts.items()}
    # A lone m is metres.
    if endings and endings <= POWERS.keys() and (endings != {"m"} or any(amount.scale for amount in amounts.values())):
        return {cell: with_scale(amount._replace(after=""), amount.after) for cell, amount in amounts.items()}
    return amounts


def read_dates(cells: Collection[str], notation: Notation) -> dict[str, Moment]:
    """Those that are dates. 03/04/2024 is one if the column shows which comes first, or if the order is the same."""
    readings = {cell: found for cell in cells if (found := notation.moments(cell, short_years=True))}
    if all(len(found) == 1 for found in readings.values()):
        return {cell: found[0] for cell, found in readings.items()}
    by_order = [
        {cell: found[0 if order == DATE_ORDERS[0] else -1] for cell, found in readings.items()} for order in DATE_ORDERS
    ]
    shown = {_order_shown(cell) for cell, found in readings.items() if len(found) == 1} - {None}
    if len(shown) == 1:
        return by_order[DATE_ORDERS.index(shown.pop())]
    day_first, month_first = (sorted(moments, key=lambda cell: moments[cell].parts) for moments in by_order)
    return by_order[0] if day_first == month_first and not shown else {}


def read_versions(cells: Collection[str], header: str) -> dict[str, Decimal]:
    """Keys that put 1.10 after 1.9. Empty unless the header or the cells show that these are versions."""
    found = {cell: version[1].split(".") for cell in cells if (version := _VERSION.fullmatch(cell))}
    marked = any(
        cell[0] in "vV" or any(len(part) != 3 for part in parts[1:]) * (len(parts) > 2) for cell, parts in found.items()
    )
    if not (marked or _VERSION_HEADER.search(header.replace("_", " "))) or all(
        len(parts) < 2 for parts in found.values()
    ):
        return {}
    return {
        cell: Decimal(parts[0] + "." + "".join(part.zfill(5) for part in parts[1:])) for cell, parts in found.items()
    }


def _order_shown(cell: str) -> str | None:
    if found := re.match(r"\D*(\d\d?)\D{1,3}(\d\d?)\D{1,3}\d{2,4}", cell):
        return DATE_ORDERS[0] if int(found[1]) > 12 else DATE_ORDERS[1] if int(found[2]) > 12 else None
    return None
