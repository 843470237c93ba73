"""What stands in a cell in place of a value."""

import re

NULLS = ("nan", "NaN", "NaT", "<NA>")  # what `str` makes of those of NumPy and pandas
_PLACEHOLDER = re.compile(r"[-–—?.…]*|#?n ?/ ?a|n\.a\.|null|nan|tb[acd]|unknown", re.IGNORECASE)
_AMONG_FIGURES = frozenset({"na", "none", "nd", "n.d.", ":"})
# As Excel, LibreOffice and Google Sheets show them, in English and in the languages that translate them most often.
_ERROR = re.compile(
    r"#[¡¿]?(?:DIV/0|VALUE|REF|NAME|NUM|NULL|SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN|ERROR"
    r"|WERT|BEZUG|ZAHL|VALEUR|NOM|NOMBRE|NUL|VALOR|VALORE|NOME|RIF|WAARDE|VERW|NAAM|GETAL|DEEL/0)[!?]"
    r"|#(?:N/A|NV|N/D|N/B|GETTING_DATA|#{3,})|Err:5\d\d"
)


def is_placeholder(text: str, *, among_figures: bool = False) -> bool:
    """Whether `text` only says that there is no value. `NA` does so among figures; among names it may be Namibia."""
    return len(text) < 8 and (bool(_PLACEHOLDER.fullmatch(text)) or (among_figures and text.lower() in _AMONG_FIGURES))


def is_error(text: str) -> bool:
    """Whether `text` is what a spreadsheet shows for a formula that failed."""
    return text[:1] in "#E" and bool(_ERROR.fullmatch(text))
