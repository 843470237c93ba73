"""'a' or 'an', by how the next word is said."""

import re
import unicodedata
from functools import lru_cache

_OPENING = re.compile(r"[^\w&]*(?:(\d[\d,]*)|([^\W\d_]+))")
_SILENT_H = re.compile(r"h(?:our|onest|onou?r|eir|ors$|omage)")
_CONSONANT_SOUND = re.compile(
    r"e[uw]|onc?e$|ones|onet|oui|u$|u[bcfgklrstv][aeiouy]|u[iksvx]$|us[bd]$|url|uhd$|ukr|unanim|unary|uni(?!n|m[^o]|de|ss|ron|ll)"
)
_VOWEL_SOUND = re.compile(r"[aeiouæøœ]|x[^aeiouy]|yt|yv")
# Capitals that are said as a word: they start as an English syllable can, and are too long to spell out.
_SAID_AS_A_WORD = re.compile(r"(?:[FHLMNRS]|F[LR]|S[CHKLMNPTW]|S[CP]R|STR|SQ|RH)[AEIOUY][A-Z]{2,}")
_SHORT_WORDS = frozenset(
    "FAN FAT FIT FUN HAT HOT HUB LAN LOW MAC MAX MEN MID MIX NAS NET NEW RAM RAW RED ROM SET SIM SIX SKI SUN".split()  # noqa: SIM905
)
_SPELT_OUT = frozenset({"HIPC", "LAPD", "MOSL", "NAACP", "NYPD", "NYSE", "FAQS", "LEDS", "SUVS"})


def article(following: str) -> str:
    found = _OPENING.match(following, 0, 60)
    if found is None:
        return "a"
    is_money = "$" in found[0] or "£" in found[0] or "€" in found[0]
    return "an" if (_number_takes_an(found[1], is_money) if found[1] else _word_takes_an(found[2])) else "a"


def _number_takes_an(number: str, is_money: bool) -> bool:
    digits = number.replace(",", "")
    said_in_hundreds = len(number.rstrip(",")) == len(digits) == 4 and not is_money  # 1850 is "eighteen fifty"
    return digits[0] == "8" or (digits[:2] in ("11", "18") and (len(digits) % 3 == 2 or said_in_hundreds))


@lru_cache(maxsize=10_000)
def _word_takes_an(word: str) -> bool:
    word = "".join(filter(str.isalpha, unicodedata.normalize("NFKD", word))) or word
    lower = word.lower()
    if _is_spelt_out(word):
        return lower[0] in "aefhilmnorsx"
    return bool(_SILENT_H.match(lower) or (_VOWEL_SOUND.match(lower) and not _CONSONANT_SOUND.match(lower)))


def _is_spelt_out(word: str) -> bool:
    if len(word) == 1 or not set(word.lower()) & set("aeiouy") or (word[0] in "fhlmnrsx" and word[1].isupper()):
        return True  # "f/2.8", "mph", "mRNA"
    capitals = word.removesuffix("s") if word[:2].isupper() else ""
    if not capitals or capitals in _SHORT_WORDS or word[0] in "AEIO":
        return False
    if word[0] == "U":
        return len(capitals) <= 4 or capitals in ("UNESCO", "UNHCR") or not capitals.isupper()
    return capitals in _SPELT_OUT or not _SAID_AS_A_WORD.match(capitals)
