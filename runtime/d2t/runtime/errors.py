"""The errors that users can mend."""

from typing import NamedTuple, Self


class Place(NamedTuple):
    """Where a fault is, as far as that is known."""

    file: str | None = None
    line: int | None = None  # or a sheet's row, from 1
    key: tuple[str, ...] = ()  # in a template, as in ("units", "price")
    excerpt: str | None = None  # the template's own text at that key
    field: str | None = None  # of the record

    @property
    def unit(self) -> str | None:
        return self.key[1] if len(self.key) > 1 and self.key[0] == "units" else None


NOWHERE = Place()


class D2TError(ValueError):
    """Bad input or a bad set-up. The message says what is wrong, where, and what to do, and `place` says where too."""

    def __init__(self, message: str, place: Place = NOWHERE) -> None:
        super().__init__(message)
        self.place = place

    def at(self, place: Place) -> Self:
        """Add what a caller further out knows of the place."""
        self.place = Place._make(own or outer for own, outer in zip(self.place, place, strict=True))
        return self


class RecordError(D2TError):
    """One record or request is bad, and the others can go on. The message is made from `problem` and `place`."""

    def __init__(self, problem: str, place: Place = NOWHERE, *, cause: str | None = None) -> None:
        """`cause` is the problem without whatever differs from row to row, so that like errors can be counted."""
        super().__init__(problem, place)
        self.problem, self.cause = problem, cause or problem

    @classmethod
    def about(cls, value: object, complaint: str) -> Self:
        text = str(value)
        return cls(f"{text if len(text) <= 60 else text[:57] + '...'!r} {complaint}", cause=complaint)

    def __str__(self) -> str:
        file, line, _, _, field = self.place
        where = f"unit '{unit}' in {file}" if (unit := self.place.unit) else f"{file}, line {line}" if line else file
        return f"{f'{field}: ' if field else ''}{self.problem}{f' ({where})' if file else ''}"
