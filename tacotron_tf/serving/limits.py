"""How much the server takes on."""

from dataclasses import dataclass

from tacotron_tf.config import require_positive


@dataclass(frozen=True)
class Limits:
    max_characters: int = 5000  # Of text in one request.
    max_seconds: int = 600  # Of audio in one reply.
    max_requests: int = 32  # Speaking or waiting at once.
    workers: int = 2  # Threads that speak. Requests take turns on them, a piece at a time.
    idle_seconds: float = 60.0  # For a client to send its request, or to take the next piece.

    def __post_init__(self) -> None:
        require_positive(self, *vars(self))

    @property
    def max_body_bytes(self) -> int:
        """Escaped for JSON or a form, one character takes up to 12 bytes."""
        return 12 * self.max_characters + 8192
