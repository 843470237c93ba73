"""The line of a template's text that an error is about."""

import re

from d2t.runtime.errors import Place


def line_of(source: str, place: Place) -> int | None:
    """Where the place's key is set or, below that, where its excerpt is: a list may take several lines."""
    lines, start = source.split("\n"), None
    for key in place.key:
        defines = re.compile(rf"""\s*(\[+\s*)?(\w+\.)?["']?{re.escape(key)}["']?\s*[=.\]]""")
        start = next((at for at in range(start or 0, len(lines)) if defines.match(lines[at])), start)
    if start is not None and place.excerpt:
        used = re.compile(rf"""[{{"'].*?(?<!\w){re.escape(place.excerpt)}(?!\w)""")
        start = next((at for at in range(start, len(lines)) if used.search(lines[at][:10_000])), start)
    return None if start is None else start + 1


def line_of_syntax_error(source: str) -> int | None:
    """tomllib has the line only in its message, before Python 3.14."""
    import tomlkit

    try:
        tomlkit.parse(source.removeprefix("\ufeff"))
    except (tomlkit.exceptions.TOMLKitError, RecursionError) as error:
        return getattr(error, "line", None)
    return None
