"""Shows a tally of joins to a reviewer, in the terminal or as one page."""

import json
from importlib.resources import files

from d2t.runtime.catalogue.review.joins import DistinctJoin, Tally
from d2t.runtime.catalogue.run.failures import counted
from d2t.runtime.files.formats import one_line

_CONTEXT = 45  # characters on each side of a join, in the terminal


def as_text(tally: Tally, *, colour: bool = False) -> str:
    lines = [headline(tally), ""]
    if tally.joins:
        lines.append(f"{'Confidence':>10}  {'Count':>9}  Join")
    for join in tally.least_confident_first():
        row, before, wording, after = join.example.shortened(_CONTEXT)
        marked = f"\x1b[7m{one_line(wording)}\x1b[0m" if colour else f"[{one_line(wording)}]"
        lines.append(f"{_confidence(join):>10}  {join.count:>9,}  {pin_line(join)}")
        lines.append(f"{'':23}row {row}: {one_line(before)}{marked}{one_line(after)}")
    return "\n".join(lines) + "\n"


def as_html(tally: Tally, records_name: str, template_name: str) -> str:
    from jinja2 import Environment

    page = files(__package__).joinpath("review.html").read_text(encoding="utf-8")
    return (
        Environment(autoescape=True, trim_blocks=True, keep_trailing_newline=True)
        .from_string(page)
        .render(
            title=f"{records_name} with {template_name}",
            headline=headline(tally),
            joins=tally.least_confident_first(),
            failures=tally.failures.count and tally.failures.summary(tally.rows),
            confidence=_confidence,
            pin_line=pin_line,
        )
    )


def headline(tally: Tally) -> str:
    pinned = sum(join.pinned for join in tally.joins.values())
    texts = counted(tally.rows - tally.failures.count, "text")
    return (
        f"{counted(len(tally.joins), 'distinct join')} in {texts}, {pinned:,} pinned. The least confident come first."
    )


def pin_line(join: DistinctJoin) -> str:
    """The join as a line for a template's [joins]."""
    return one_line(" = ".join(json.dumps(part, ensure_ascii=False) for part in (join.key, join.wording)))


def _confidence(join: DistinctJoin) -> str:
    return "pinned" if join.pinned else f"{join.confidence:.2f}"
