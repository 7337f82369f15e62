"""A preset and a feature store, in the form that the engine trains."""

import contextlib
import dataclasses
import functools
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.config import to_dict
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import SettingsError, VoiceError
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.feeders.utterances import WithEmbeddings, WithReferences
from tacotron_tf.formats.voice_folder import write_voice
from tacotron_tf.formats.voice_spec import ACOUSTIC, VOCODER, NetworkSpec, VoiceSpec, trained_on
from tacotron_tf.layers.weights import assign_weights, require_built, weight_values
from tacotron_tf.models.base import SPEAKER_TABLE, matched_weights
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.loading import build_model, load_networks
from tacotron_tf.training.checkpointing.warm_start import freeze, warm_start
from tacotron_tf.training.task import Preview, Recipe, Stage
from tacotron_tf.voice.assembly import fingerprint
from tacotron_tf.voice.backend import row, vocode
from tacotron_tf.voice.loading import read_spec
from tacotron_tf.voice.runtimes.graphs import Graphs
from tacotron_tf.voice.runtimes.keras_runtime import KerasBackend
from tacotron_tf.voice.voice import Voice
from tacotron_tf.workflows.hparams import Hparams
from tacotron_tf.workflows.train.origin import Sources, with_inherited
from tacotron_tf.workflows.train.settings import architecture, store_settings
from tacotron_tf.workflows.train.speakers import clip_embeddings, similar_speakers

logger = logging.getLogger(__name__)


class VoiceRecipe(Recipe):
    def __init__(
        self, hparams: Hparams, store: FeatureStore, run_dir: Path, sources: Sources
    ) -> None:
        self.settings = hparams.training
        self.fingerprint = architecture(hparams) | {"corpus": store.fingerprint}
        self.all_settings = to_dict(hparams)
        self.sample_rate = store.mel.sample_rate
        self._hparams, self._run_dir, self._sources = hparams, run_dir, sources
        self._corpus, self._store = store, with_inherited(store, hparams.inherited)
        # By the voice's roles, so that each traces once.
        self._backends: dict[tuple[str, ...], tuple[Graphs, KerasBackend]] = {}
        self._carried: dict[str, keras.Layer] = {}  # In the voice, but in no checkpoint.
        earlier = sources.init_from.spec.trained_on if sources.init_from else ""
        with contextlib.suppress(VoiceError):  # A resumed run's voice remembers where it started.
            earlier = earlier or read_spec(run_dir / "voice").trained_on
        self._trained_on = trained_on((clip.text for clip in store.clips("train")), earlier)
        if sources.init_from:
            self._most_like = similar_speakers(sources.init_from, self._store)
        if sources.encoder:
            self.fingerprint |= {"encoder": fingerprint(sources.encoder)}
            self._carried = load_networks(sources.encoder)
            self._embeddings = clip_embeddings(sources.encoder, store, run_dir)

    def build(self) -> list[Stage]:
        hparams, store = self._hparams, self._store
        context = ModelContext(store.mel, store.symbols, store.speakers, store.text)
        self.networks = {
            role: build_model(each, context) for role, each in hparams.networks.items()
        }
        # A kept speaker stays the same only if nothing moves but the new speakers' own vectors.
        freeze(self.networks, hparams.freeze, SPEAKER_TABLE if hparams.inherited.speakers else None)
        for name, stage in hparams.stages.items():
            if not self.networks[stage.task.trains].trainable_weights:
                raise SettingsError(f"--freeze leaves stage {name} nothing to train.")
        require_built(self.networks)  # The engine builds the rest, which no voice holds.
        return [
            Stage(
                name,
                stage.task.build_with(self.networks, store, self._sources.extras),
                stage.share,
                stage.optimizer or hparams.optimizer,
                stage.data or hparams.data,
                settings_path=f"stages.{name}." if stage.data else "",
                annotate=functools.partial(self._annotate, stage.task.trains),
            )
            for name, stage in hparams.stages.items()
        ]

    def initialize(self) -> Iterable[str]:
        sources, trained = self._sources, set()
        if source := sources.init_from:
            networks, values = dict(self.networks), source.weights
            if sources.vocoder:
                del networks[VOCODER]
            if ACOUSTIC in networks and ACOUSTIC in source.spec.networks:
                values = matched_weights(source, networks[ACOUSTIC], self._most_like)
            for name, other in list(self._most_like.items())[:5]:
                logger.info("Speaker %s starts from %s, the most similar one.", name, other)
            trained = warm_start(networks, values, sources.include, sources.exclude)
            # Weights made for other features are a fair start, but would speak only noise.
            trained &= {r for r, net in source.spec.networks.items() if net.mel == self._store.mel}
        if sources.vocoder:
            assign_weights({VOCODER: self.networks[VOCODER]}, sources.vocoder.weights)
            trained.add(VOCODER)
        return sorted(trained)

    def accept(self) -> None:
        store_settings(self._hparams, self._run_dir)
        # The list of clips, by which a later start can name what has changed.
        dataclasses.replace(self._corpus, path=self._run_dir / "checkpoints").save()

    def publish(self, trained: Sequence[str]) -> None:
        spec = self._spec(trained)
        write_voice(self._run_dir / "voice", spec, weight_values(self._networks_of(spec)))

    def synthesize(self, trained: Sequence[str]) -> Iterator[Preview]:
        spec = self._spec(trained)
        if ACOUSTIC not in spec.networks:
            return
        voice = Voice(spec, self._backend(spec)[1])
        for text, speaker in self._sentences():
            speech = voice.synthesize(text, speaker=self._store.speakers[speaker].name)
            durations = [frames for _, frames in speech.symbols]
            alignment = np.repeat(np.eye(len(durations), dtype=np.float32), durations, axis=0)
            yield Preview(text, alignment, {"predicted": speech.mel}, {"audio": speech.audio})

    def vocode(self, streams: Mapping[str, np.ndarray], trained: Sequence[str]) -> np.ndarray:
        graphs, backend = self._backend(self._spec(trained))
        given = {name: tf.constant(values[None]) for name, values in streams.items()}
        given["frames"] = tf.constant(row(len(next(iter(streams.values())))))
        if not set(backend.streams) <= given.keys():
            given |= graphs.vocoder.complete(given)
        whole = {name: values.numpy() for name, values in given.items()}
        return np.concatenate([audio for _, audio in vocode(backend, whole, seed=0)])

    def _backend(self, spec: VoiceSpec) -> tuple[Graphs, KerasBackend]:
        """It speaks with whatever the networks hold at the time."""
        if (roles := tuple(spec.networks)) not in self._backends:
            graphs = Graphs.of(spec, self._networks_of(spec))
            self._backends[roles] = graphs, KerasBackend(graphs)
        return self._backends[roles]

    def _annotate(self, role: str, examples: Examples) -> Examples:
        conditioning = self._hparams.conditioning
        if role != ACOUSTIC or conditioning is None:
            return examples
        if conditioning.voice_print:
            return WithReferences(examples, self._store, conditioning.voice_print.crop_frames)
        return WithEmbeddings(examples, self._embeddings) if conditioning.embedding else examples

    def _networks_of(self, spec: VoiceSpec) -> dict[str, keras.Layer]:
        return {role: {**self.networks, **self._carried}[role] for role in spec.networks}

    def _sentences(self) -> list[tuple[str, int]]:
        if self.settings.sample_sentences:
            return [(text, 0) for text in self.settings.sample_sentences]
        clips = self._store.clips(self._store.shown_split)
        return list(dict.fromkeys((c.text, c.speaker) for c in clips))[: self.settings.sample_count]

    def _spec(self, trained: Sequence[str]) -> VoiceSpec:
        """An untrained vocoder is left out, so that Griffin-Lim speaks in its place."""
        store, settings = self._store, self._hparams.networks
        ready = {*trained, *(role for role in settings if not self.networks[role].weights)}
        roles = [role for role in settings if role != VOCODER or role in ready] or list(settings)
        networks = {role: NetworkSpec(to_dict(settings[role]), store.mel) for role in roles}
        if self._sources.encoder:
            networks |= self._sources.encoder.spec.networks
        inherited = self._hparams.inherited
        return VoiceSpec(
            *(store.text, store.symbols, store.speakers, networks, inherited.credit),
            speaker_notes=inherited.speaker_notes,
            trained_on=self._trained_on,
        )
