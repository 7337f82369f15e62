"""Runs a trained model over recordings, for other models to learn from."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tacotron_tf import config
from tacotron_tf.corpus.features.teacher_outputs import KINDS, SUMMARY, write_teacher_outputs
from tacotron_tf.corpus.settings import CorpusSettings, FeatureSettings, ReadingOptions
from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.corpus.workspace import Workspace
from tacotron_tf.errors import CorpusError, SettingsError, count, suggest
from tacotron_tf.feeders.sampler import BucketSampler
from tacotron_tf.formats.voice_folder import find_voice
from tacotron_tf.formats.voice_spec import ACOUSTIC, VoiceSpec
from tacotron_tf.io.outputs import check_outputs
from tacotron_tf.models.context import NetworkSettings
from tacotron_tf.models.registry import network_settings
from tacotron_tf.progress import progress
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.voice.assembly import only, read_folder, require_acoustic
from tacotron_tf.workflows.data.prepare import prepare_by_recipe
from tacotron_tf.workflows.hparams import SETTINGS_FILE

log = logging.getLogger(__name__)

Readings = list[tuple[Clip, Clip]]  # Each clip, and the same by the teacher's own numbering.


@dataclass(frozen=True)
class ExtractRequest(config.Bounded):
    voice: str | Path
    inputs: Sequence[str | Path]
    output: Path
    kinds: Sequence[str] = ()  # If empty, all that the teacher can give.
    batch_size: config.Size = 16
    overrides: Mapping[str, Any] = field(default_factory=dict)  # Of `corpus.*`, for recordings.
    reading: ReadingOptions = field(default_factory=ReadingOptions)


def extract(request: ExtractRequest) -> FeatureStore:
    voice = read_folder(request.voice)
    require_acoustic(voice.spec, request.voice)
    settings = network_settings(voice.spec.networks[ACOUSTIC].settings, ACOUSTIC)
    kinds = _kinds(request.kinds, settings)
    known, stand_in = voice.spec.speaker_names, request.reading.speaker
    if stand_in and stand_in not in known:
        raise SettingsError(f"The teacher has no speaker '{stand_in}'. {suggest(stand_in, known)}")
    corpus, needed = _corpus_settings(request, voice.spec), {*settings.teacher_streams, "f0"}
    recipe = FeatureSettings(voice.spec.mel, voice.spec.text, corpus, frozenset(needed))
    prepared = _given_features(request)
    with Workspace(request.output):
        folder, reading = request.output / "prepared", replace(request.reading, speaker=None)
        source = prepared or prepare_by_recipe(request.inputs, folder, recipe, reading)
        _require_fit(source, recipe)
        clips = _readable(source, voice.spec, settings, _speaker_numbers(source, known, stand_in))
        load_tensorflow()
        from tacotron_tf.models.loading import load_networks

        # Before an earlier teacher's outputs go, since this one may be refused.
        model = load_networks(only(voice, ACOUSTIC))[ACOUSTIC]
        outputs = _teacher_forced(model, source, clips, kinds, request.batch_size)
        outputs = progress(outputs, len(clips), "Following")
        store = write_teacher_outputs(source, outputs, kinds, request.output)
    log.info("Wrote %s for %s.", ", ".join(kinds), count(len(store.all_clips), "clip"))
    return store


def _teacher_forced(
    model: Any, store: FeatureStore, clips: Readings, kinds: Sequence[str], batch_size: int
) -> Iterator[tuple[Clip, dict[str, Any]]]:
    """What the acoustic model makes of each recording, with all dropout off."""
    import tensorflow as tf

    from tacotron_tf.feeders.feeder import Feeder
    from tacotron_tf.feeders.utterances import Utterances

    feeder = Feeder(Utterances(store, [read for _, read in clips], model.settings.teacher_streams))

    @tf.function(input_signature=[feeder.spec], autograph=False)
    def follow(batch: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        outputs = model(batch, training=False)
        arrays = {"durations": outputs["durations"]}
        if "attention" in kinds:
            arrays["attention"] = outputs["alignment"]
        if "teacher_mel" in kinds:  # As a vocoder will meet it at synthesis.
            arrays["teacher_mel"] = model.sharpened(outputs["mel"])
        return arrays

    # The longest first, so that a batch that is too large fails at once.
    batches = BucketSampler(feeder.examples.lengths, batch_size).longest_first()
    for indices, (batch,) in feeder.stream(batches):
        out = {name: values.numpy() for name, values in follow(batch).items()}
        for row, clip in enumerate(clips[index][0] for index in indices.clips):
            frames, symbols = slice(clip.frames), slice(len(clip.symbols))
            cuts = {"durations": symbols, "teacher_mel": frames, "attention": (frames, symbols)}
            yield clip, {name: out[name][row][cuts[name]] for name in out}


def _readable(
    store: FeatureStore, spec: VoiceSpec, settings: NetworkSettings, speakers: Sequence[int]
) -> Readings:
    """The clips that the teacher can follow. `speakers` has its number for each of the store's."""
    renumbered = store.with_symbols(spec.symbols)
    pairs = [
        (clip, replace(twin, speaker=speakers[clip.speaker]))
        for clip, twin in zip(store.all_clips, renumbered.all_clips, strict=True)
        if max(twin.symbols) < len(spec.symbols)
        and settings.can_align(len(clip.symbols), clip.frames)
    ]
    unknown = " ".join(renumbered.symbols.symbols[len(spec.symbols) :])
    cause = f"does not know the symbols {unknown}" if unknown else "needs a frame a symbol"
    if not pairs:
        raise CorpusError(f"No clip is usable: the teacher {cause}. Give its own corpus.")
    if lost := len(store.all_clips) - len(pairs):
        log.warning("Left out %s: the teacher %s.", count(lost, "clip"), cause)
    return pairs


def _kinds(asked: Sequence[str], settings: NetworkSettings) -> tuple[str, ...]:
    beyond = {}
    if not settings.attends:
        beyond["attention"] = "only a Tacotron attends"
    if "mel" not in settings.streams:
        beyond["teacher_mel"] = "it predicts no mel"
    for kind in asked:
        if kind not in KINDS:
            raise SettingsError(f"--write cannot hold '{kind}'. {suggest(kind, KINDS)}")
        if kind in beyond:
            raise SettingsError(f"This voice cannot give {kind}: {beyond[kind]}. Leave that out.")
    return tuple(kind for kind in KINDS if kind in (asked or KINDS) and kind not in beyond)


def _corpus_settings(request: ExtractRequest, spec: VoiceSpec) -> CorpusSettings:
    """Recordings are conditioned as the teacher's were, so far as that is known."""
    for name in request.overrides:
        if not name.startswith("corpus."):
            raise SettingsError(f"{name} comes from the teacher. Only corpus.* can be set.")
    run_settings = find_voice(request.voice).parent / SETTINGS_FILE
    corpus = {"level": False, "trim": False} if spec.text.nvidia else {}
    if find_voice(request.voice).name == "voice" and run_settings.is_file():
        corpus = config.read_yaml(run_settings).get("corpus", corpus)
    data = config.apply_overrides({"corpus": corpus}, request.overrides)
    return config.from_dict(CorpusSettings, data["corpus"], "corpus")


def _given_features(request: ExtractRequest) -> FeatureStore | None:
    """The input, if it is prepared already. Refuses an output that would replace other features."""
    output = request.output
    is_input = any(Path(path).resolve() == output.resolve() for path in request.inputs)
    if is_input or (FeatureStore.exists(output) and not (output / SUMMARY).is_file()):
        raise CorpusError(f"{output} holds a corpus or its features. Give --output a new folder.")
    check_outputs({"--output": output})
    if len(request.inputs) > 1 or not FeatureStore.exists(request.inputs[0]):
        return None
    store = FeatureStore.open(request.inputs[0])
    config.require(not request.overrides, f"{store.path} is prepared already. Leave --hparams out.")
    return store


def _require_fit(store: FeatureStore, recipe: FeatureSettings) -> None:
    """A teacher trained on other features or symbols would run and teach nonsense."""
    has, wants = (
        config.flatten({"mel": config.to_dict(replace(each.mel, floor=1.0))})
        | {"text.mode": each.text.resolved_mode}
        for each in (store, recipe)
    )
    faults = [f"has {n}={has[n]}, and the teacher {wants[n]}" for n in has if has[n] != wants[n]]
    faults += [f"lacks '{name}'" for name in sorted(recipe.streams - store.streams.keys())]
    if not store.all_clips[0].symbols:
        faults.insert(0, "has no transcripts")
    if faults:
        raise CorpusError(f"{store.path} {faults[0]}. Give the recordings as --input.")


def _speaker_numbers(store: FeatureStore, known: Sequence[str], stand_in: str | None) -> list[int]:
    """The teacher's number for each speaker. It follows those whom it lacks as `stand_in`."""
    if len(known) == len(store.speakers) == 1:
        return [0]  # The name is only a folder's, and there is nobody else to mean.
    names = [each.name if each.name in known else stand_in or each.name for each in store.speakers]
    if stranger := next((name for name in names if name not in known), None):
        raise CorpusError(
            f"The teacher has no speaker '{stranger}'. Name the one to follow such speakers as, "
            f"with --speaker. {suggest(stranger, known)}"
        )
    return [known.index(name) for name in names]
