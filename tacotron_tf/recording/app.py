"""The recording page's routes. Only that page, opened on this machine, may use them."""

import asyncio
import base64
import contextlib
import re
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import Depends, FastAPI, Query, Request
from fastapi.responses import FileResponse, Response

from tacotron_tf.audio.io.encoding import encode
from tacotron_tf.corpus.audit.verdict import FINE_TUNING_MINUTES, FROM_SCRATCH_MINUTES
from tacotron_tf.corpus.settings import CorpusSettings
from tacotron_tf.recording.checks import SHORTEST_SECONDS, review_room
from tacotron_tf.recording.fine_tuning import FineTuning
from tacotron_tf.recording.takes import Take, Takes
from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.requests import Refusal, read_body
from tacotron_tf.serving.site import app_with_page

FEWEST_TAKES = 5  # To train on.
LONGEST_SECONDS = CorpusSettings.max_seconds  # `prepare` would skip a longer take.

_PAGE = Path(__file__).with_name("page")
_POLICY = "default-src 'self'; media-src 'self' data:; img-src data:; frame-ancestors 'none'"
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # A tunnel moves the port.
_SAMPLE = np.dtype("<f4")

Rate = Annotated[int, Query(ge=8000, le=192_000)]
Minutes = Annotated[float, Query(gt=0, le=1440)]
Text = Annotated[str, Query(max_length=500)]


def create_app(takes: Takes, tuning: FineTuning, default_minutes: float) -> FastAPI:
    """Work on the takes is done in the event loop, which so keeps it to one thread."""

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await asyncio.to_thread(tuning.stop)

    guards = [Depends(_require_own_page)]
    app = app_with_page(_PAGE, _POLICY, lifespan=lifespan, dependencies=guards)

    @app.get("/session")
    async def session() -> dict[str, Any]:
        return _progress(takes) | {
            "folder": str(takes.folder),
            "prompts": [{"name": name, "text": each.text} for name, each in takes.prompts.items()],
            "longest_seconds": LONGEST_SECONDS,
            "training_minutes": default_minutes,
        }

    @app.post("/room")
    async def measure_room(request: Request, rate: Rate) -> dict[str, Any]:
        audio = await _read_audio(request, rate)
        if len(audio) < SHORTEST_SECONDS * rate:
            raise Refusal(400, "That is too short to measure the room by.")
        level, message = review_room(audio, rate)
        return {"level": level, "message": message}

    _add_take_routes(app, takes)
    _add_training_routes(app, takes, tuning)
    return app


def _add_take_routes(app: FastAPI, takes: Takes) -> None:
    def find(name: str, take_id: str) -> Take:
        if name not in takes.prompts or not (take := takes.of(name).get(take_id)):
            raise Refusal(404, "There is no such take. Load the page again.")
        return take

    @app.exception_handler(OSError)
    async def cannot_write(_: Request, error: OSError) -> Response:
        return Refusal(507, f"Cannot write in {takes.folder}: {error.strerror}.").response()

    @app.put("/takes/{name}")
    async def save_take(request: Request, name: str, rate: Rate) -> dict[str, Any]:
        if name not in takes.prompts:
            raise Refusal(404, "There is no such sentence. Load the page again.")
        new_id = takes.add(name, await _read_audio(request, rate), rate)
        return _progress(takes) | {"id": new_id}

    @app.get("/takes/{name}/{take_id}")
    async def play_take(name: str, take_id: str) -> Response:
        return FileResponse(find(name, take_id).path, media_type="audio/wav")

    @app.post("/takes/{name}/{take_id}")
    async def use_take(name: str, take_id: str) -> dict[str, Any]:
        takes.use(find(name, take_id))
        return _progress(takes)

    @app.delete("/takes/{name}/{take_id}")
    async def delete_take(name: str, take_id: str) -> dict[str, Any]:
        takes.delete(find(name, take_id))
        return _progress(takes)


def _add_training_routes(app: FastAPI, takes: Takes, tuning: FineTuning) -> None:
    @app.get("/training")
    async def training_status(minutes: Minutes) -> dict[str, Any]:
        return tuning.status(minutes)

    @app.post("/training")
    async def start_training(minutes: Minutes) -> dict[str, Any]:
        if len(takes.in_use()) < FEWEST_TAKES:
            raise Refusal(400, f"Record at least {FEWEST_TAKES} sentences first.")
        tuning.start(minutes)
        return tuning.status(minutes)

    @app.delete("/training")
    async def stop_training(minutes: Minutes) -> dict[str, Any]:
        await asyncio.to_thread(tuning.stop)
        return tuning.status(minutes)

    @app.post("/speech")
    async def speak(text: Text) -> dict[str, str]:
        speech = await asyncio.to_thread(tuning.speak, text)
        wav = encode([speech.audio], speech.sample_rate, "wav")
        return {"audio": base64.b64encode(wav).decode()}


async def _require_own_page(request: Request) -> None:
    """Any site can make a browser call loopback, even under a name of its own that points there."""
    host = request.headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        raise Refusal(403, "Open this page as 127.0.0.1 or localhost.")
    origin, own_origin = request.headers.get("origin"), f"http://{host}"
    if request.method == "GET":  # A page sends no origin when it reads from its own server.
        is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        allowed = origin in (None, own_origin) and (request.url.path == "/" or not is_foreign)
    else:
        allowed = origin == own_origin
    if not allowed:
        raise Refusal(403, "Only the recording page may do that.")


async def _read_audio(request: Request, rate: int) -> np.ndarray:
    """The body is bare mono float32 samples, as the browser has them."""
    max_bytes = round(LONGEST_SECONDS * rate) * _SAMPLE.itemsize
    remedy = f"A take may last up to {LONGEST_SECONDS:g} s."
    body = await read_body(request, max_bytes, Limits.idle_seconds, remedy)
    if len(body) % _SAMPLE.itemsize or not np.isfinite(audio := np.frombuffer(body, _SAMPLE)).all():
        raise Refusal(400, "The body is not float32 samples.")
    return audio.clip(-1, 1)


def _progress(takes: Takes) -> dict[str, Any]:
    """Every take, the oldest first, and what those in use add up to."""
    listed = [
        {"name": take.name, "id": take.id, "in_use": take.in_use, "faults": take.review.faults}
        for take in takes.all()
    ]
    saved, prompts = takes.in_use(), takes.prompts.values()
    minutes = sum(take.review.speech_seconds for take in saved.values()) / 60
    goal: float
    if minutes < FINE_TUNING_MINUTES:
        goal = FINE_TUNING_MINUTES
        enough = "enough for a rough trial" if len(saved) >= FEWEST_TAKES else "not enough yet"
        advice = f"That is {enough}. Fine-tuning needs {goal} minutes."
    elif minutes < FROM_SCRATCH_MINUTES:
        goal = FROM_SCRATCH_MINUTES
        advice = f"That is enough to fine-tune. Training from scratch needs {goal} minutes."
    else:
        goal, advice = minutes, "That is enough to fine-tune, or to train from scratch."
    totals = {
        "takes": len(saved),
        "minutes": minutes,
        "goal_minutes": goal,
        "advice": advice,
        "sounds": len({sound for each in prompts for sound in each.sounds}),
        "sounds_heard": len({s for each in prompts if each.name in saved for s in each.sounds}),
        "can_train": len(saved) >= FEWEST_TAKES,
    }
    return {"takes": listed, "totals": totals}
