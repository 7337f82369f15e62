"""Has each of a voice's speakers say one sentence, so that a user can choose by ear."""

import logging
import re
from pathlib import Path

from tacotron_tf.errors import SettingsError
from tacotron_tf.voice.voice import Voice

logger = logging.getLogger(__name__)

SENTENCES = {
    "en": "The harbour was quiet that morning, and a small boat drifted past the lighthouse.",
    "de": "Der Hafen war an jenem Morgen still, und ein kleines Boot trieb am Leuchtturm vorbei.",
    "nl": "De haven was die ochtend stil, en een kleine boot dreef langs de vuurtoren.",
    "es": "El puerto estaba tranquilo aquella mañana, y una barca pasaba junto al faro.",
}


def audition(name: str, folder: Path, text: str | None = None) -> None:
    """Writes VOICE-SPEAKER.wav into `folder` for each speaker of the voice at `name`."""
    voice = Voice.load(name)
    if not (text := text or SENTENCES.get(voice.language[:2])):
        raise SettingsError(f"Give --text a sentence in the voice's language, {voice.language}.")
    for speaker in voice.speakers:
        stem = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", f"{Path(name).resolve().name}-{speaker}")
        voice.synthesize(text, speaker=speaker).save(folder / f"{stem}.wav")
    logger.info("Wrote %d of %s's speakers to %s.", len(voice.speakers), name, folder)
