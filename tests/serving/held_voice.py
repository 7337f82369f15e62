"""A voice that a test holds back and lets go."""

import threading

import numpy as np

from tacotron_tf import Speech
from tacotron_tf.formats.voice_spec import SpeakerDetails


class HeldVoice:
    """Makes one second of sound for each permit."""

    sample_rate, language = 8000, "en"
    speakers, speaker_details = ("ann",), {"ann": SpeakerDetails(None, 200, None, None)}

    def __init__(self, pieces, permits=0):
        self.pieces, self.made = pieces, 0
        self.permits = threading.Semaphore(permits)

    def has_speaker(self, name):
        return name in self.speakers

    def proofread(self, text, **options):
        pass

    def stream(self, text, **options):
        for _ in range(self.pieces):
            assert self.permits.acquire(timeout=30)
            self.made += 1
            yield Speech(np.zeros(8000, np.float32), 8000, (), np.zeros((0, 80)), ())
