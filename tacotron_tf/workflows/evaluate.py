"""Has one or two voices read the same sentences, and measures what they say."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tacotron_tf.config import Bounded, Size, require
from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.errors import CorpusError, VoiceError, count, suggest
from tacotron_tf.evaluation.candidates import Candidate, read_trends
from tacotron_tf.evaluation.metrics import FEWEST_SENTENCES, SIMILARITY, Score
from tacotron_tf.evaluation.page import check_target, write_page
from tacotron_tf.evaluation.prompts import SENTENCES, Prompt, recorded_prompts, written_prompts
from tacotron_tf.evaluation.results import Results
from tacotron_tf.evaluation.scoring import BASELINE, RECORDINGS, VOICE, Scorers, score_prompt
from tacotron_tf.evaluation.similarity import SpeakerSimilarity
from tacotron_tf.formats.voice_spec import VOCODER, sentence_hash
from tacotron_tf.io.outputs import check_outputs
from tacotron_tf.progress import progress
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.speaker_names import is_speaker
from tacotron_tf.voice.assembly import LPC, vocoder_of

logger = logging.getLogger(__name__)

Voices = Sequence[Candidate]  # The one that is judged, and then any baseline.


@dataclass(frozen=True)
class EvaluateRequest(Bounded):
    voice: str
    baseline: str | None = None
    input: Path | None = None  # Features. None: those in the voice's run folder, if it has any.
    all_clips: bool = False
    text_file: Path | None = None
    speaker: str | None = None
    max_sentences: Size = 50
    whisper: str | None = None  # None: the default model, if it can be had. Or "none".


def evaluate(request: EvaluateRequest, page: Path) -> Results:
    check_outputs({"--output": page}, [request.text_file])
    check_target(page)
    names = {VOICE: request.voice} | ({BASELINE: request.baseline} if request.baseline else {})
    candidates = {system: Candidate.find(name) for system, name in names.items()}
    ours, both = candidates[VOICE], list(candidates.values())
    store = _open_store(request, both)
    _check_match(request, both, store)
    front_end = FrontEnd(ours.spec.text)
    clips, doubts = _unseen_clips(request, both, store) if store else ([], [])
    recorded = recorded_prompts(store, clips, request.max_sentences) if store else []
    # A voice of many speakers reads the other sentences as one whom the recordings have.
    recorded_speakers = {speaker.name for speaker in store.speakers} if store else ()
    shared = (name for name in ours.spec.speaker_names if name in recorded_speakers)
    prompts = _with_written(request, recorded, front_end, request.speaker or next(shared, None))
    recorded = [prompt for prompt in recorded if prompt.recording]
    if store and recorded:
        names[RECORDINGS] = str(store.path)

    scorers = Scorers.load(request.whisper, ours.spec.text.base_language)
    notes = [*scorers.notes, *_doubts(request, both, recorded), *doubts]
    # It needs no recording of the same words, so a run's features serve for --text_file too.
    heard, who = store or _own_features([ours]), request.speaker or ours.spec.speakers[0].name
    similarity = SpeakerSimilarity(heard, who) if heard and "waveform" in heard.streams else None
    scale = similarity.scale(prompts) if similarity else None
    if scale is None:
        notes.append(
            "Speaker similarity (bundled encoder) was not measured. It needs two recordings of "
            "the speaker: give the prepared features as --input."
        )
    voices = {}
    for system, candidate in candidates.items():
        voices[system], spec = candidate.load()
        if VOCODER not in spec.networks:
            stand_in = "LPC synthesis" if vocoder_of(spec).family == LPC else "Griffin-Lim"
            notes.append(f"{candidate.name} has no trained vocoder, so {stand_in} spoke for it.")

    rounds = (score_prompt(prompt, voices, scorers, front_end) for prompt in prompts)
    scored = list(progress(rounds, len(prompts), "Evaluating"))
    for system in voices:
        utterances = [each[system].utterance for each in scored]
        for index, cosine in (similarity.scores(prompts, utterances) if similarity else {}).items():
            scored[index][system].scores[SIMILARITY] = Score(cosine)
    if scorers.whisper and (unheard := sum(not each[VOICE].transcription for each in scored)):
        notes.append(f"The WER leaves out {unheard} of the sentences, which run over 30 s.")
    trends = read_trends(ours.run / "metrics.jsonl") if ours.run and ours.step is None else []
    results = Results(names, prompts, scored, scorers.whisper, trends, notes, scale)
    write_page(results, page)
    for line in (*results.summary(), *results.conclusions()):
        logger.info("%s", line)
    for note in notes:
        logger.warning("%s", note)
    logger.info("%s Listen to it in %s", results.judgement.headline, page)
    return results


def _open_store(request: EvaluateRequest, voices: Voices) -> FeatureStore | None:
    if request.input:
        return FeatureStore.open(request.input)
    require(not request.all_clips, "--all_clips is for features that --input names. Give that too.")
    return None if request.text_file else _own_features(voices)


def _own_features(voices: Voices) -> FeatureStore | None:
    own = (each.run / "features" for each in voices if each.run)
    return next((FeatureStore.open(path) for path in own if FeatureStore.exists(path)), None)


def _check_match(request: EvaluateRequest, voices: Voices, store: FeatureStore | None) -> None:
    ours = voices[0]
    texts = {each.name: each.spec.text for each in voices}
    for name, text in (texts | ({str(store.path): store.text} if store else {})).items():
        if text.base_language != ours.spec.text.base_language:
            raise VoiceError(
                f"{ours.name} speaks '{ours.spec.text.language}' and {name} '{text.language}'. "
                "Compare voices and recordings of one language."
            )
    speakers = ours.spec.speaker_names
    if request.speaker and not is_speaker(request.speaker, speakers):
        remedy = suggest(request.speaker, speakers)
        raise VoiceError(f"{ours.name} has no speaker '{request.speaker}'. {remedy}")


def _unseen_clips(
    request: EvaluateRequest, voices: Voices, store: FeatureStore
) -> tuple[list[Clip], list[str]]:
    """The clips to measure against, less any sentence that a voice has learnt; and notes."""
    clips = [
        clip
        for clip in (store.all_clips if request.all_clips else store.clips("val"))
        if clip.text and request.speaker in (None, store.speakers[clip.speaker].name)
    ]
    if request.input and not clips:
        whose = f" of {request.speaker}" if request.speaker else ""
        raise CorpusError(
            f"{store.path} holds out no transcribed clips{whose}. To use any clip, add --all_clips."
        )
    notes, speakers = [], {store.speakers[clip.speaker].name for clip in clips}
    for each in voices:
        learnt = each.learnt_sentences()
        if not learnt and speakers.intersection(each.spec.speaker_names):
            notes.append(f"{each.name} has no record of what it trained on. It may be these clips.")
        unseen = [clip for clip in clips if sentence_hash(clip.text) not in learnt]
        if seen := len(clips) - len(unseen):
            notes.append(f"Left out {count(seen, 'clip')} whose words {each.name} trained on.")
        clips = unseen
    return clips, notes


def _with_written(
    request: EvaluateRequest, prompts: list[Prompt], front_end: FrontEnd, speaker: str | None
) -> list[Prompt]:
    """Recordings first. Text fills the room that is left, as a small corpus holds few out."""
    language = front_end.settings.base_language
    if path := request.text_file or SENTENCES.get(language):
        prompts = prompts + written_prompts(path, front_end, speaker)
    require(
        prompts,
        f"There are no sentences in '{language}' to read. Give --input FEATURES or --text_file.",
    )
    if request.text_file and len(prompts) > request.max_sentences:
        logger.info("Taking %d of %d; see --max_sentences.", request.max_sentences, len(prompts))
    return prompts[: request.max_sentences]


def _doubts(request: EvaluateRequest, voices: Voices, recorded: Sequence[Prompt]) -> Iterator[str]:
    """What a reader must know before trusting the metrics that rest on recordings."""
    if not recorded:
        yield (
            "Distortion, F0 and duration error were not measured. They need held-out "
            "recordings: give the prepared features as --input."
        )
        return
    if len(recorded) < min(FEWEST_SENTENCES, request.max_sentences):
        yield (
            f"Too few recordings ({len(recorded)}) for firm metrics against them. To hold out "
            "more, train with a larger corpus.validation_share."
        )
    for each in voices:
        speakers = each.spec.speaker_names
        if strangers := sorted({str(prompt.speaker) for prompt in recorded} - set(speakers)):
            yield (
                f"{each.name} has no speaker '{strangers[0]}', so '{speakers[0]}' spoke. If that "
                "is another person, the metrics against the recordings show how unlike they are."
            )
