"""d2t-serve http: both models over HTTP, and the playground."""

import ipaddress
import json
import os
import re
from collections.abc import Sequence
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from d2t.runtime import Completer, Stitcher
from d2t.runtime.bundle import MANIFEST
from d2t.runtime.cli.options import Hardware, NoCache
from d2t.runtime.cli.program import ALL_DONE, count, tell
from d2t.runtime.errors import D2TError
from d2t.runtime.templates.template import Template

if TYPE_CHECKING:
    from d2t.runtime.server.models import Models

KEY_VARIABLE = "D2T_API_KEY"
_TASKS = ("stitch", "complete")
_EXTRA = ("fastapi", "uvicorn", "httptools", "prometheus_client", "cachetools")


def http(
    *,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    template: Annotated[
        list[Path] | None, Option("--template", "-t", metavar="T.toml...", help="Each is named by its stem.")
    ] = None,
    playground: Annotated[bool, Option("--playground", help="Serve the page at /, and accept template text.")] = False,
    only: Annotated[Literal["stitch", "complete"] | None, Option(help="Load this model alone.")] = None,
    max_queue: Annotated[int, count("Requests at once.")] = 256,
    max_body: Annotated[int, count("Of one request.", "MB")] = 8,
    no_cache: NoCache = False,
    model: Annotated[list[Path] | None, Option(metavar="BUNDLE", help="From d2t-export; one for each task.")] = None,
    hardware: Hardware,
) -> int:
    """Serve both models over HTTP, with a playground.

    If D2T_API_KEY is set, requests must bear it as their key.
    """
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise D2TError(
            f"http needs the 'server' extra ({', '.join(missing)} not installed). "
            "In d2t's folder, run: pip install '.[server]'"
        )
    from d2t.runtime.server.app import create_app
    from d2t.runtime.server.serving import create_server, listen, serve
    from d2t.runtime.server.settings import Settings

    templates = _templates(template or [])
    settings = Settings(templates, playground, _key(), max_body * 1_000_000, max_queue)
    with closing(_models(model or [], only, hardware, cache=not no_cache)) as models:
        server = create_server(create_app(models, settings), settings)
        with listen(host, port) as listener:
            host, port = listener.getsockname()[:2]
            if not (settings.key or ipaddress.ip_address(host).is_loopback):
                tell(f"Anybody who can reach {host} can use this server. Set {KEY_VARIABLE}.")
            url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            named = f" Templates: {', '.join(templates)}." if templates else ""
            serve(server, listener, f"Ready at {url}{' (open it in a browser)' * settings.playground}.{named}")
    return ALL_DONE


def _templates(paths: Sequence[Path]) -> dict[str, Template]:
    by_name: dict[str, Path] = {}
    for path in paths:
        if by_name.setdefault(path.stem, path) != path:
            raise D2TError(f"{by_name[path.stem]} and {path} would both be named '{path.stem}'. Rename one of them.")
    return {name: Template.load(path) for name, path in by_name.items()}


def _key() -> str | None:
    key = os.environ.get(KEY_VARIABLE)
    if key is not None and not re.fullmatch("[!-~]+", key := key.strip()):
        raise D2TError(f"{KEY_VARIABLE} is empty, or has spaces or letters outside ASCII. Mend it, or unset it.")
    return key


def _models(folders: list[Path], only: str | None, hardware: Hardware, *, cache: bool) -> "Models":
    from d2t.runtime.server.models import Models

    tasks, bundles = [only] if only else _TASKS, dict[str, Path]()
    for folder in folders:
        task = only or _task_of(folder)
        if bundles.setdefault(task, folder) != folder:
            raise D2TError(f"{bundles[task]} and {folder} are both given to {task}. Give one --model for each task.")
    options = hardware.keywords
    return Models(
        Stitcher.load(bundles.get("stitch"), cache=cache, **options) if "stitch" in tasks else None,
        Completer.load(bundles.get("complete"), **options) if "complete" in tasks else None,
        hardware.batch_size,
    )


def _task_of(folder: Path) -> str:
    try:
        return "complete" if json.loads((folder / MANIFEST).read_bytes())["task"] == "complete" else "stitch"
    except (OSError, ValueError, KeyError, TypeError):
        return "stitch"  # Loading it will say what is wrong.
