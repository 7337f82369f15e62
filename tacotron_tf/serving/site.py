"""The frame of an application with a page: its errors, its scripts and the shared stylesheet."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles

from tacotron_tf.pages import STYLESHEET
from tacotron_tf.serving.refusal import answer_errors

TRY_IT_PAGE = Path(__file__).with_name("page")

# Windows' registry may call these text/plain, and a browser then refuses to use them.
for _ending, _type in {".js": "javascript", ".css": "css", ".html": "html"}.items():
    mimetypes.add_type(f"text/{_type}", _ending)


def app_with_page(folder: Path, policy: str | None = None, **options: Any) -> FastAPI:
    """Serves `folder`'s index.html at /, and its other files under /page.

    Args:
        folder: The page's files.
        policy: Its Content-Security-Policy.
        options: For `FastAPI`.
    """
    app = FastAPI(openapi_url=None, **options)
    answer_errors(app)

    @app.get("/")
    async def page() -> Response:
        headers = {"Content-Security-Policy": policy} if policy else None
        return FileResponse(folder / "index.html", headers=headers)

    @app.get("/page/pages.css")
    async def shared_style() -> Response:
        return FileResponse(STYLESHEET)

    @app.get("/page/api.js")
    async def shared_script() -> Response:
        return FileResponse(TRY_IT_PAGE / "api.js")

    app.mount("/page", StaticFiles(directory=folder))
    return app
