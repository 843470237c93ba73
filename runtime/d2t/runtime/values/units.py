"""Currency signs and units of measure."""

from functools import cache, lru_cache
from typing import NamedTuple

SIGNS = "$£€¥₹₩₽₺₪₫₱฿₴₦"
LOCAL_SIGNS = ("kr", "kr.", "zł", "Kč", "Ft", "lei", "Fr.", "Rs", "Rs.")
# By dimension. A unit's spellings are joined by "=": its symbols, then a slash, then its names in the singular.
_UNITS = {
    "share": "%/percent=pct",
    "length": "mm/millimetre=millimeter cm/centimetre=centimeter m/metre=meter km/kilometre=kilometer µm nm "
    'in="/inch ft/foot=feet yd/yard mi/mile',
    "area": "cm²=cm2 m²=m2=sqm km²=km2 ft²=sqft ha/hectare /acre",
    "volume": "ml=mL/millilitre=milliliter cl dl l=L/litre=liter m³=m3 cc gal/gallon qt/quart pt/pint tsp tbsp",
    "mass": "µg=mcg mg/milligram g/gram kg=kgs/kilogram=kilo t/tonne /ton oz/ounce lb=lbs/pound",
    "time": "ms/millisecond s=sec=secs/second min=mins/minute h=hr=hrs/hour /day wk=wks/week /month yr=yrs/year",
    "temperature": "°C °F °/degree",
    "speed": "mph km÷h=kph m÷s kn/knot",
    "power": "mW W/watt kW/kilowatt MW GW hp bhp",
    "energy": "Wh kWh MWh GWh TWh J kJ kcal",
    "voltage": "mV V/volt kV",
    "charge": "mAh Ah",
    "frequency": "Hz kHz MHz GHz rpm",
    "pressure": "Pa hPa kPa MPa psi",
    "data": "kB=KB MB GB TB",
    "other": "dB lm Nm px dpi ppm mpg bpm fps pcs",
}


class Unit(NamedTuple):
    dimension: str
    name: str
    is_symbol: bool  # so it has no plural


def _spellings() -> dict[str, Unit]:
    known = {}
    for dimension, entries in _UNITS.items():
        for entry in entries.split():
            symbols, _, names = entry.partition("/")
            for symbol in filter(None, symbols.split("=")):
                known[symbol.replace("÷", "/")] = Unit(dimension, entry, True)
            for name in filter(None, names.split("=")):
                known[name] = known[name + ("es" if name == "inch" else "s")] = Unit(dimension, entry, False)
    return known


_KNOWN = _spellings()


def unit_of(text: str) -> Unit | None:
    """Case tells `mW` from `MW` and `m` from `M`, but `KG` is `kg`."""
    text = text.removesuffix(".")
    return _KNOWN.get(text) or (_KNOWN.get(text.lower()) if len(text) > 1 else None)


def unit_key(text: str) -> str:
    """The same for `kg`, `KG` and `kilos`, and for `seat` and `seats`."""
    return unit.name if (unit := unit_of(text)) else text.lower().removesuffix("s")


@lru_cache(maxsize=1024)
def is_currency(text: str) -> bool:
    """Whether `text` is a sign such as `£` or `US$`, or an ISO 4217 code."""
    if len(text) == 3 and text.isalpha() and text.isupper():
        from babel import numbers

        return numbers.is_currency(text)
    return text in LOCAL_SIGNS or (0 < len(text) < 5 and text[-1] in SIGNS and text[:-1] == text[:-1].upper())


def same_currency(first: str, second: str) -> bool:
    """Whether two signs or codes may be one currency: `$` and `SGD` may, and `$` and `£` may not."""
    if first == second:
        return True
    code, sign = (first, second) if first.isalpha() and first.isupper() else (second, first)
    return code.isalpha() and code.isupper() and _is_sign_of(sign, code)


@cache
def _is_sign_of(sign: str, code: str) -> bool:
    from babel import Locale, UnknownLocaleError, numbers

    letters, bare = (sign[:-1], sign[-1]) if sign[-1] in SIGNS else ("", sign.rstrip("."))
    if sign == (english := numbers.get_currency_symbol(code, "en")):
        return True
    try:  # A code begins with its country's, and there it has its short sign.
        at_home = numbers.get_currency_symbol(code, Locale.parse(f"und_{code[:2]}"))
    except (UnknownLocaleError, ValueError):
        at_home = english
    return code.startswith(letters) and any(own.rstrip(".").endswith(bare) for own in (english, at_home))
