"""Yes and no, as people type them and as spreadsheets save them in each language."""

_YES = "yes y true ja wahr oui vrai sí sì si verdadero vero sim verdadeiro waar tak prawda sant да истина ✓ ✔ ☑ ✅"
_NO = "no n false nein falsch non faux falso não nee onwaar nie fałsz nej nei falskt нет ложь ✗ ✘ ☐ ❌"
_WORDS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_SWITCHES = _WORDS | {"t": True, "f": False, "j": True, "on": True, "off": False}


def yes_or_no(text: str, *, expected: bool = False) -> bool | None:
    """None for any other word. `F` and `off` mean no only where a yes or a no is `expected`."""
    return (_SWITCHES if expected else _WORDS).get(text.casefold())
