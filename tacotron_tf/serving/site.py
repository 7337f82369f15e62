"""The frame of an application with a page: its errors, its scripts and the shared stylesheet."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from tacotron_tf.errors import TacotronError
from tacotron_tf.pages import STYLESHEET
from tacotron_tf.serving.requests import Refusal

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
    for kind in (Refusal, TacotronError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer_error)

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


async def _answer_error(request: Request, error: Exception) -> Response:
    """Gives every error the one shape."""
    match error:
        case Refusal():
            return error.response()
        case TacotronError():
            return Refusal(400, str(error)).response()
        case RequestValidationError():
            first = error.errors()[0]
            return Refusal(400, f"{first['loc'][-1]}: {first['msg']}.").response()
        case HTTPException():
            message = f"{error.detail}: {request.method} {request.url.path}."
            response = Refusal(error.status_code, message).response()
            response.headers.update(error.headers or {})
            return response
    return Refusal(500, "The server failed. Its terminal says why.").response()
