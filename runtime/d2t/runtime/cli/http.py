"""d2t-serve http: both models over HTTP, and the playground."""

import argparse
import ipaddress
import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from d2t.runtime import Completer, Stitcher
from d2t.runtime.bundle import MANIFEST
from d2t.runtime.cli.options import add_model_options
from d2t.runtime.cli.program import ALL_DONE, Commands, positive
from d2t.runtime.errors import D2TError
from d2t.runtime.templates.template import Template

if TYPE_CHECKING:
    from d2t.runtime.server.models import Models

KEY_VARIABLE = "D2T_API_KEY"
_TASKS = ("stitch", "complete")
_EXTRA = ("fastapi", "uvicorn", "httptools", "prometheus_client", "cachetools")


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "http",
        help="serve over HTTP, with a playground",
        description=f"Serve both models over HTTP. If {KEY_VARIABLE} is set, requests must bear it as their key.",
        conflict_handler="resolve",
    )
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=_port, default=8000, metavar="N", help="0 takes a free one (default: 8000)")
    parser.add_argument(
        "-t",
        "--template",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="T.toml",
        help="named by its stem",
    )
    parser.add_argument("--playground", action="store_true", help="serve the page at /, and accept template text")
    parser.add_argument("--only", choices=_TASKS, help="load this model alone")
    parser.add_argument("--max-queue", type=positive, default=256, metavar="N", help="requests at once (default: 256)")
    parser.add_argument("--max-body", type=positive, default=8, metavar="MB", help="of one request (default: 8)")
    parser.add_argument(
        "--no-cache", action="store_true", help="ask the stitcher for every row; the texts are the same"
    )
    add_model_options(parser)
    parser.add_argument(
        "--model", type=Path, action="append", default=[], metavar="BUNDLE", help="from d2t-export; one for each task"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise D2TError(
            f"http needs the 'server' extra ({', '.join(missing)} not installed). "
            "In d2t's folder, run: pip install '.[server]'"
        )
    from d2t.runtime.server.app import create_app
    from d2t.runtime.server.serving import create_server, listen, serve
    from d2t.runtime.server.settings import Settings

    templates, max_body = _templates(arguments.template), arguments.max_body * 1_000_000
    settings = Settings(templates, arguments.playground, _key(), max_body, arguments.max_queue)
    with closing(_models(arguments)) as models:
        server = create_server(create_app(models, settings), settings)
        with listen(arguments.host, arguments.port) as listener:
            host, port = listener.getsockname()[:2]
            if not (settings.key or ipaddress.ip_address(host).is_loopback):
                print(f"Anybody who can reach {host} can use this server. Set {KEY_VARIABLE}.", file=sys.stderr)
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


def _models(arguments: argparse.Namespace) -> "Models":
    from d2t.runtime.server.models import Models

    tasks, bundles = [arguments.only] if arguments.only else _TASKS, dict[str, Path]()
    for folder in arguments.model:
        task = arguments.only or _task_of(folder)
        if bundles.setdefault(task, folder) != folder:
            raise D2TError(f"{bundles[task]} and {folder} are both given to {task}. Give one --model for each task.")
    options = {"device": arguments.device, "threads": arguments.threads, "batch_size": arguments.batch_size}
    return Models(
        Stitcher.load(bundles.get("stitch"), cache=not arguments.no_cache, **options) if "stitch" in tasks else None,
        Completer.load(bundles.get("complete"), **options) if "complete" in tasks else None,
        arguments.batch_size,
    )


def _task_of(folder: Path) -> str:

    try:
        return "complete" if json.loads((folder / MANIFEST).read_bytes())["task"] == "complete" else "stitch"
    except (OSError, ValueError, KeyError, TypeError):
        return "stitch"  # Loading it will say what is wrong.


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"'{text}' is not a port from 0 to 65535")
    return int(text)
