"""What `--init_from` carries over to a corpus with other symbols and speakers."""

import logging

import numpy as np

from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.formats.voice_spec import ACOUSTIC
from tacotron_tf.models.context import row_names
from tacotron_tf.models.matching import SPEAKER_TABLE, SYMBOL_TABLE, symbols_spoken_by
from tacotron_tf.models.registry import network_settings
from tacotron_tf.text.g2p.similar_sounds import similar_symbols
from tacotron_tf.training.checkpointing.warm_start import WarmStart
from tacotron_tf.workflows.train.similar_speakers import similar_speakers
from tacotron_tf.workflows.train.sources import Sources

logger = logging.getLogger(__name__)


def warm_start(voice: StoredVoice, store: FeatureStore, sources: Sources) -> WarmStart:
    spec, weights = voice.spec, dict(voice.weights)
    symbols = similar_symbols(store.symbols, store.text, spec.symbols, spec.text)
    speakers: dict[str, str] = {}
    if len(spec.speakers) > 1 and ACOUSTIC in spec.networks:
        speakers = similar_speakers(voice, store, symbols)

    # A model of one speaker has no speaker table. Where a speaker's row is added to every
    # symbol's, the symbol table can hold it, and the model then speaks exactly as before.
    is_alone = len(store.speakers) == 1 and SPEAKER_TABLE in weights
    if (
        is_alone
        and network_settings(spec.networks[ACOUSTIC].settings, ACOUSTIC).adds_speaker_to_symbols
    ):
        name = store.speakers[0].name
        nearest = speakers.get(name, name)
        weights[SYMBOL_TABLE] = symbols_spoken_by(voice, nearest)
        logger.info("Speaker %s starts from %s, the most similar in that voice.", name, nearest)
    elif SPEAKER_TABLE not in weights and {*spec.speakers} & {*store.speakers}:
        width = weights.get(SYMBOL_TABLE, np.empty(0)).shape[-1]
        weights[SPEAKER_TABLE] = np.zeros((len(spec.speakers), width), np.float32)

    speaker_rows = {new: (old,) for new, old in speakers.items()}
    return WarmStart(
        weights,
        row_names(spec),
        sources.include,
        sources.exclude,
        {"symbols": symbols, "speakers": speaker_rows},
    )
