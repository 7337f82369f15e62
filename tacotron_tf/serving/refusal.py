"""How a server says no."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from tacotron_tf.errors import TacotronError, TextError

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message.encode(errors="backslashreplace").decode())  # It may quote input.
        self.status = status

    def response(self) -> JSONResponse:
        """In the shape that OpenAI's clients read."""
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        error = {"message": str(self), "type": kind}
        return JSONResponse({"error": error}, self.status, _HEADERS.get(self.status))


def loggable(error: Exception) -> str:
    """The cause, without the words to be spoken, which an error in a text may quote."""
    return "The text or its markup cannot be read." if isinstance(error, TextError) else str(error)


def answer_errors(app: FastAPI) -> None:
    """Gives every error of `app` the one shape."""

    @app.exception_handler(Refusal)
    async def refused(_: Request, error: Refusal) -> Response:
        return error.response()

    @app.exception_handler(TacotronError)
    async def mistaken(_: Request, error: TacotronError) -> Response:
        return Refusal(400, str(error)).response()

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return Refusal(400, f"{first['loc'][-1]}: {first['msg']}.").response()

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        message = f"{error.detail}: {request.method} {request.url.path}."
        response = Refusal(error.status_code, message).response()
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(Exception)
    async def failed(_: Request, error: Exception) -> Response:
        return Refusal(500, "The server failed. Its terminal says why.").response()
