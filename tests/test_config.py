import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf import config
from tacotron_tf.errors import SettingsError
from tacotron_tf.presets import presets
from tacotron_tf.workflows.hparams import Hparams, load_hparams


@pytest.mark.parametrize("name", presets())
def test_a_preset_survives_being_stored(name):
    hparams = load_hparams(name)
    assert config.from_dict(Hparams, config.to_dict(hparams)) == hparams
    training = hparams.training
    assert training.max_steps or training.max_epochs or training.max_minutes


def test_overrides_reach_nested_settings():
    text = "optimizer.learning_rate=1e-4,optimizer.betas=[0.5,0.6], acoustic.encoder.blocks=1,"
    hparams = load_hparams(overrides=config.parse_overrides(text))
    assert hparams.optimizer.learning_rate == 1e-4
    assert hparams.optimizer.betas == (0.5, 0.6)
    assert hparams.acoustic.encoder.blocks == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("optimizer.learning_rat=1", "'optimizer.learning_rat'. Did you mean 'learning_rate'?"),
        ("data.batch_size=many", "data.batch_size must be a whole number, not 'many'"),
        ("data.batch_size=true", "data.batch_size must be a whole number"),
        ("data.batch_size.x=1", "'batch_size' is a single value"),
        ("acoustic.encoder.kernel=4", "acoustic.encoder.kernel must be odd"),
        ("acoustic.encoder.kernel=-1", "acoustic.encoder.kernel must be above 0, not -1"),
        ("stages.vocoder.task.crop_frames=7", "crop_frames must be at least 8"),  # Its base's.
        ("stages.polish.task.ramp=0", "stages.polish.task.ramp must lie in (0, 1]"),
        ("stages.polish.task.pitch_weight=-1", "pitch_weight must be at least 0"),
        ("vocoder={family: wavenet, mel_channels: 0}", "vocoder.mel_channels must be above 0"),
        ("acoustic.family=fastpich", "Did you mean 'fastpitch'?"),
        ("optimizer.betas=[1]", "must have 2 values"),
        ("optimizer.learning_rate=.nan", "must be a number"),
        ("mel.high_hz=20000", "mel.high_hz must lie between"),
        ("vocoder=null", "trains the vocoder network, but there is none"),
        ("width", "Write name=value"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(SettingsError) as error:
        load_hparams(overrides=config.parse_overrides(text))
    assert message in str(error.value)


_NAMES = sorted(config.flatten(config.to_dict(load_hparams())))


@given(
    st.sampled_from(_NAMES), st.text(max_size=12) | st.floats().map(str) | st.integers().map(str)
)
def test_any_value_is_taken_or_refused_in_words(name, value):
    try:
        assert isinstance(
            load_hparams(overrides=config.parse_overrides(f"{name}={value}")), Hparams
        )
    except SettingsError as error:
        assert str(error).strip()


@pytest.mark.parametrize("content", [b"", b"[1, 2]", b"a: [", b"\xff\x00\x01", b"a: 2024-13-45"])
def test_a_file_without_settings_is_named(tmp_path, content):
    (tmp_path / "mine.yaml").write_bytes(content)
    with pytest.raises(SettingsError, match=r"mine\.yaml"):
        load_hparams(str(tmp_path / "mine.yaml"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text:\n\tlanguage: en\n", r"'\\t' .* at line 2"),
        ("a: 1\nb: [1, 2\nc: 3\n", r"at line 2, .*expected ',' or '\]'"),
        ("a: 1\nb: 'open\nc: 3\n", "quoted scalar at line 2"),
        ("a: 1\nb 2\nc: 3\n", "at line 2, .*expected ':'"),
        ("a:\n    b: 1\n  c: 2\n", "at line 3"),
        ("a: 1\nb: \x07\n", "character #x0007"),
    ],
)
def test_a_yaml_mistake_is_named_with_its_line(tmp_path, content, message):
    (tmp_path / "mine.yaml").write_text(content)
    with pytest.raises(SettingsError, match=message):
        config.read_yaml(tmp_path / "mine.yaml")
