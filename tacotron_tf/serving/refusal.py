"""How the server says no."""

from fastapi.responses import JSONResponse


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    def response(self) -> JSONResponse:
        """In the shape that OpenAI's clients read."""
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        message = str(self).encode(errors="backslashreplace").decode()  # It may quote the request.
        headers = {"Retry-After": "1"} if self.status == 503 else None
        return JSONResponse({"error": {"message": message, "type": kind}}, self.status, headers)
