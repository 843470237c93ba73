"""What the three commands share: errors without tracebacks, exit statuses, and two additions to typer."""

import inspect
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from d2t.runtime.errors import D2TError
from d2t.runtime.files.formats import one_line

ALL_DONE, SOME_FAILED, COULD_NOT_START = 0, 1, 2
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE
_LARGEST = 1_000_000_000  # Libraries keep some counts in 32 bits.
_SEVERAL = "..."  # ends the metavar of an option that takes several values

Command = Callable[..., int]


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"d2t {version('d2t')}")
        raise typer.Exit


Version = Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")]


def count(help: str, metavar: str = "N") -> Any:
    """An option that takes a whole number from 1."""
    return typer.Option(parser=_positive, metavar=metavar, help=help)


def _positive(text: str | int) -> int:
    if not str(text).isdecimal() or not 0 < int(text) <= _LARGEST:
        raise typer.BadParameter(f"'{text}' is not a whole number from 1 to {_LARGEST:,}")
    return int(text)


def tell(message: str) -> None:
    """To standard error, without the control codes that a file may have put into it."""
    if sys.stderr:
        print(*map(one_line, message.split("\n")), sep="\n", file=sys.stderr)


class Program:
    def __init__(self, name: str, help: str, *commands: Command, **groups: tuple[str, Sequence[Command]]) -> None:
        """Each command is a function whose signature gives its options. Without `help`, one is the whole program."""
        self._name = name
        self._app = self._group(help, commands)
        for group, (about, members) in groups.items():
            self._app.add_typer(self._group(about, members), name=group)
        if help:
            self._app.callback()(_top_options)

    def __call__(self, argv: Sequence[str] | None = None) -> int:
        try:
            self._app(argv if argv is None else list(argv), prog_name=self._name)
        except SystemExit as stop:
            return int(stop.code or 0)
        return ALL_DONE

    def _group(self, help: str, commands: Sequence[Command]) -> typer.Typer:
        settings = {"help_option_names": ["-h", "--help"], "max_content_width": 120}
        app = typer.Typer(help=help, context_settings=settings, rich_markup_mode=None, pretty_exceptions_enable=False)
        for command in commands:
            app.command(cls=_SeveralValues, context_settings=settings)(self._guarded(_flattened(command)))
        return app

    def _guarded(self, command: Command) -> Callable[..., None]:
        """Turns whatever a user can cause into a message and an exit status."""

        @wraps(command)
        def guarded(**arguments: Any) -> None:
            try:
                status = command(**arguments)
                if sys.stdout:
                    sys.stdout.flush()
            except BrokenPipeError:
                # Python flushes standard output once more as it exits.
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                status = _PIPE_CLOSED
            except KeyboardInterrupt:
                status = _INTERRUPTED
            except (D2TError, OSError) as error:
                tell(f"{self._name}: {_message(error)}")
                status = COULD_NOT_START
            raise typer.Exit(status)

        return guarded


def _top_options(version: Version = False) -> None:
    pass


def _message(error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."


def _flattened(command: Callable[..., Any]) -> Callable[..., Any]:
    """A parameter that is a dataclass stands for its fields, so that commands can share groups of options."""
    groups: dict[str, Callable[..., Any]] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            groups[name] = _flattened(parameter.annotation)
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    def flat(**arguments: Any) -> Any:
        for name, group in groups.items():
            arguments[name] = group(**{own: arguments.pop(own) for own in inspect.signature(group).parameters})
        return command(**arguments)

    flat.__name__, flat.__doc__ = command.__name__, command.__doc__
    flat.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flat


class _SeveralValues(TyperCommand):
    """Reads `--shares 3 1` as `--shares 3 --shares 1`, which is the only form that typer knows."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        several = {flag for param in self.params if (param.metavar or "").endswith(_SEVERAL) for flag in param.opts}
        spread: list[str] = []
        flag = None
        for place, word in enumerate(args):
            if word == "--":
                return super().parse_args(ctx, spread + args[place:])
            if word.startswith("-"):
                flag = word if word in several else None
            elif flag and spread[-1] != flag:
                spread.append(flag)
            spread.append(word)
        return super().parse_args(ctx, spread)
