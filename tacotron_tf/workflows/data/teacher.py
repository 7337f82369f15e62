"""An acoustic model, teacher-forced on recordings, batch by batch, with all dropout off."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import tensorflow as tf

from tacotron_tf.corpus.features.teacher_outputs import TeacherOutput
from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.errors import CorpusError, count
from tacotron_tf.feeders.feeder import Feeder
from tacotron_tf.feeders.sampler import BucketSampler
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.formats.voice_spec import ACOUSTIC, VoiceSpec
from tacotron_tf.models.loading import load_networks
from tacotron_tf.training.task import Batch

log = logging.getLogger(__name__)


class Teacher:
    """`speakers` has the teacher's number for each of the store's speakers."""

    def __init__(
        self,
        voice: StoredVoice,
        store: FeatureStore,
        speakers: Sequence[int],
        kinds: Collection[str],
    ) -> None:
        self._model = load_networks(voice)[ACOUSTIC]
        self._store, self._kinds = store, kinds
        self._clips, as_read = zip(*self._readable(voice.spec, speakers), strict=True)
        self._feeder = Feeder(Utterances(store, as_read, self._model.settings.teacher_streams))

    def __len__(self) -> int:
        return len(self._clips)

    def outputs(self, batch_size: int) -> Iterator[TeacherOutput]:
        run = tf.function(self._teacher_force, [self._feeder.spec], autograph=False)
        # The longest first, so that a batch that is too large fails at once.
        batches = BucketSampler(self._feeder.examples.lengths, batch_size).longest_first()
        for indices, (batch,) in self._feeder.stream(batches):
            out = {name: values.numpy() for name, values in run(batch).items()}
            for row, index in enumerate(indices.clips):
                clip = self._clips[index]
                frames, symbols = slice(clip.frames), slice(len(clip.symbols))
                cuts = {"durations": symbols, "teacher_mel": frames, "attention": (frames, symbols)}
                yield TeacherOutput(clip, {name: out[name][row][cuts[name]] for name in out})

    def _teacher_force(self, batch: Batch) -> dict[str, tf.Tensor]:
        outputs = self._model(dict(batch), training=False)
        arrays = {"durations": outputs["durations"]}
        if "attention" in self._kinds:
            arrays["attention"] = outputs["alignment"]
        if "teacher_mel" in self._kinds:  # As a vocoder will meet it at synthesis.
            arrays["teacher_mel"] = self._model.sharpened(outputs["mel"])
        return arrays

    def _readable(self, spec: VoiceSpec, speakers: Sequence[int]) -> list[tuple[Clip, Clip]]:
        """Each clip that the teacher can follow, and the same by the teacher's own numbering."""
        renumbered = self._store.with_symbols(spec.symbols)
        pairs = [
            (clip, replace(twin, speaker=speakers[clip.speaker]))
            for clip, twin in zip(self._store.all_clips, renumbered.all_clips, strict=True)
            if max(twin.symbols) < len(spec.symbols)
            and self._model.settings.can_align(len(clip.symbols), clip.frames)
        ]
        unknown = " ".join(renumbered.symbols.symbols[len(spec.symbols) :])
        cause = f"does not know the symbols {unknown}" if unknown else "needs a frame a symbol"
        if not pairs:
            raise CorpusError(f"No clip is usable: the teacher {cause}. Give its own corpus.")
        if lost := len(self._store.all_clips) - len(pairs):
            log.warning("Left out %s: the teacher %s.", count(lost, "clip"), cause)
        return pairs
