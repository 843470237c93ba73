"""Takes a workbook's format codes apart (ECMA-376, part 1, 18.8.31)."""

import re
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE)

Tokens = tuple[str, ...]


@lru_cache(maxsize=1024)
def sections_of(code: str) -> tuple[Tokens, ...]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return tuple(map(tuple, sections))


def literal(token: str) -> str:
    if len(token) == 1:
        return token
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]  # a currency sign, and then its locale
    return {'"': token[1:-1], "\\": token[1], "_": "", "*": "", "[": ""}.get(token[0], token)
