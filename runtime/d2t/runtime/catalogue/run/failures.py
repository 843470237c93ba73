"""Groups the rows that failed by cause."""

from dataclasses import dataclass, field

from d2t.runtime.errors import RecordError
from d2t.runtime.files.formats import one_line

_MAX_CAUSES = 200  # kept apart; any more are counted together
_SHOWN_CAUSES = 10
_SHOWN_ROWS = 5
_OTHER = "other causes"


@dataclass
class Cause:
    example: str
    count: int = 0
    rows: list[int] = field(default_factory=list)  # the first few


@dataclass
class Failures:
    causes: dict[str, Cause] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return sum(cause.count for cause in self.causes.values())

    def add(self, row: int, error: RecordError) -> None:
        self._include(f"{error.place.unit}: {error.place.field}: {error.cause}", Cause(str(error), 1, [row]))

    def extend(self, later: "Failures") -> None:
        for key, cause in later.causes.items():
            self._include(key, cause)

    def summary(self, rows: int) -> str:
        causes = sorted(self.causes.values(), key=lambda cause: -cause.count)
        lines = [f"{self.count:,} of {counted(rows, 'row')} failed:"]
        for cause in causes[:_SHOWN_CAUSES]:
            where = ", ".join(map(str, cause.rows)) + ", …" * (cause.count > len(cause.rows))
            heading = f"row {where}" if cause.count == 1 else f"{cause.count:,} rows ({where}), such as"
            lines.append(f"  {heading}: {one_line(cause.example)}")
        if rest := sum(cause.count for cause in causes[_SHOWN_CAUSES:]):
            lines.append(f"  {counted(rest, 'row')} for {_OTHER}")
        return "\n".join(lines)

    def _include(self, key: str, cause: Cause) -> None:
        if key not in self.causes and len(self.causes) >= _MAX_CAUSES:
            key, cause = _OTHER, Cause(_OTHER, cause.count, cause.rows)
        known = self.causes.setdefault(key, Cause(cause.example))
        known.count += cause.count
        known.rows = (known.rows + cause.rows)[:_SHOWN_ROWS]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
