"""Serves Swagger UI from an installed package. The web page keeps a key on this origin, so no CDN is trusted."""

from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Response

from upheld.api.page.routes import MEDIA_TYPES

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
}
FILES = {
    "start.js": (__package__, "start.js"),
    "swagger-ui-bundle.js": ("fastapi_offline", "static/swagger-ui-bundle.js"),
    "swagger-ui.css": ("fastapi_offline", "static/swagger-ui.css"),
}

router = APIRouter(include_in_schema=False)


@router.get("/docs")
def viewer() -> Response:
    return Response(files(__package__).joinpath("index.html").read_bytes(), headers=HEADERS, media_type="text/html")


@router.get("/docs/{name}")
def viewer_file(name: str) -> Response:
    if name not in FILES:
        raise HTTPException(404)
    package, path = FILES[name]
    media_type = MEDIA_TYPES[PurePath(name).suffix]
    return Response(files(package).joinpath(path).read_bytes(), headers=HEADERS, media_type=media_type)
