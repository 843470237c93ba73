"""Serves the playground's files from memory, so that no request's path reaches the disk."""

from pathlib import Path

from fastapi import FastAPI, Request, Response

_STATIC = Path(__file__).parent / "static"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def add_page(app: FastAPI) -> None:
    files = {f"/static/{path.name}": path for path in _STATIC.iterdir() if path.is_file()}
    files["/"] = files.pop("/static/index.html")
    contents = {route: (path.read_bytes(), _TYPES.get(path.suffix, "text/plain")) for route, path in files.items()}

    async def file(request: Request) -> Response:
        content, media_type = contents[request.scope["path"]]
        return Response(content, headers=_HEADERS, media_type=media_type)

    for route in contents:
        app.add_route(route, file, include_in_schema=False)
