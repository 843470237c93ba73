"""Drafts a first template from a file's columns."""

import json
from dataclasses import replace

from d2t.runtime.catalogue.draft.columns import Column, Guess, Place, says_nothing
from d2t.runtime.catalogue.run.records import without_strays
from d2t.runtime.errors import D2TError
from d2t.runtime.files import Source
from d2t.runtime.files.decimals import shows_commas
from d2t.runtime.files.formats import one_line
from d2t.runtime.values.names import field_key

_MAX_UNITS = 8  # more makes a list, not a description
_EXAMPLES = 3


def draft_template(source: Source) -> str:
    if source.head and not source.sample:
        raise D2TError(f"No row of {source.name} can be read. In the first, {source.head[0]}.")
    columns = _columns(source)
    guesses = _guesses(columns)
    if all(guess.place is Place.LEFT_OUT for guess in guesses.values()):
        raise D2TError(f"{source.name} has no values to write about. It needs a header, and a row for each record.")
    order = sorted(guesses, key=lambda unit: guesses[unit].place)
    plan = " | ".join(unit for unit in order if guesses[unit].place is not Place.LEFT_OUT)

    lines = [
        f"# A first template for {one_line(source.name)}. Each wording is a guess from a column's name: check it.",
        "",
        "# The order of the units. Add more plans for variety.",
        f"plans = [{_string(plan)}]",
        "",
        *_settings(source, columns),
        "# A unit is a loose phrase, and is left out of a text whose record lacks its field.",
        '# The model adds "is a", "with" and the like. Words that carry meaning ("near", "not") belong in the unit.',
        "[units]",
    ]
    for unit in order:
        lines += _unit(unit, columns[unit], guesses[unit])
    lines += [
        "",
        "# A pin fixes the words between two units. `d2t-serve review --pins FILE` writes one for every gap.",
        "[joins]",
        f'# "* > {plan.split()[-1]}" = ". It is "',
    ]
    return "\n".join(lines) + "\n"


def _columns(source: Source) -> dict[str, Column]:
    """By the name of their unit. Columns that a template could not tell apart are left out."""
    sample = without_strays(source).sample
    keys = [field_key(name) for name in source.header]
    columns = {}
    for position, name in enumerate(source.columns, 1):
        if keys.count(field_key(source.header[position - 1])) > 1:
            continue
        values = [record.get(name) for record in sample]
        column = Column(name, [value for value in values if value not in (None, []) and str(value).strip()])
        columns[column.identifier if column.identifier.isascii() and column.identifier else f"unit_{position}"] = column
    return columns


def _guesses(columns: dict[str, Column]) -> dict[str, Guess]:
    guesses = {unit: column.guess() for unit, column in columns.items()}
    ranks = {unit: rank for unit, column in columns.items() if (rank := column.subject_rank) is not None}
    if ranks:
        subject = min(ranks, key=ranks.__getitem__)
        guesses[subject] = Guess(Place.SUBJECT, columns[subject].slot())
    for unit in [unit for unit, guess in guesses.items() if guess.place is Place.KIND][1:]:
        guesses[unit] = replace(guesses[unit], place=Place.LEFT_OUT, advice="Another unit says what the thing is.")
    said = [unit for unit, guess in guesses.items() if guess.place is not Place.LEFT_OUT]
    for unit in sorted(said, key=lambda unit: guesses[unit].place is Place.DETAIL)[_MAX_UNITS:]:
        guesses[unit] = replace(guesses[unit], place=Place.LEFT_OUT, advice="The text is long enough without it.")
    return guesses


def _settings(source: Source, columns: dict[str, Column]) -> list[str]:
    lines = []
    blanks = {str(value).strip() for column in columns.values() for value in column.values}
    if missing := sorted(value for value in blanks if says_nothing(value)):
        lines += ["# Values that mean there is none.", f"missing = [{', '.join(map(_string, missing))}]", ""]
    if shows_commas(source.sample):
        lines += ["# The file writes one and a half as 1,5.", 'decimal = ","', ""]
    return lines


def _unit(unit: str, column: Column, guess: Guess) -> list[str]:
    examples = [one_line(text if len(text) <= 30 else text[:29] + "…") for text in dict.fromkeys(column.texts)]
    wording = f"{{ when = {_string(guess.when)}, say = {_string(guess.say)} }}" if guess.when else _string(guess.say)
    line = f"{unit} = [{wording}]" if guess.when else f"{unit} = {wording}"
    lines = ["", f"# {one_line(column.name)}: {', '.join(examples[:_EXAMPLES])}".rstrip()]
    if guess.place is Place.LEFT_OUT:
        return [*lines, f"# Left out. {guess.advice}", f"# {line}"]
    return [*lines, f"# {guess.advice}", line] if guess.advice else [*lines, line]


def _string(text: str) -> str:
    return json.dumps(one_line(text), ensure_ascii=False)
