import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf import config
from tacotron_tf.errors import TextError
from tacotron_tf.io.text import decode, read_text

MARKED = ["utf-8-sig", "utf-16", "utf-32"]


@pytest.mark.parametrize("encoding", [*MARKED, "utf-8", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "text", ["It’s a café.\n", "été à Noël, ação\n", "It is £5.", "Hi there", "½ € — “x”…"]
)
def test_every_encoding_gives_the_same_text(text, encoding, tmp_path):
    (path := tmp_path / "a.txt").write_text(text, encoding, newline="\r\n")
    assert read_text(path) == text


@given(
    st.text(st.characters(exclude_categories=("Cs", "Cc", "Cf")), min_size=1),
    st.sampled_from(MARKED),
)
def test_a_byte_order_mark_settles_it(text, encoding):
    assert decode(text.encode(encoding), "It", encoding="cp1251").text == text


@pytest.mark.parametrize(("text", "encoding"), [("Привет всем", "cp1251"), ("你好吗", "gb18030")])
def test_another_code_page_must_be_named(text, encoding, tmp_path):
    (path := tmp_path / "a.txt").write_text(f"Hi\n{text}", encoding)
    with pytest.raises(TextError, match=r"line 2 .*--encoding"):
        read_text(path)
    assert read_text(path, encoding) == f"Hi\n{text}"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("text", ["a|你好吗\n", "a|Привет всем.\n"])
def test_wide_characters_need_no_mark_in_any_script(text, encoding):
    assert decode(text.encode(encoding), "It").text == text


def test_wide_text_too_short_to_tell_is_refused_and_never_misread(tmp_path):
    (path := tmp_path / "a.txt").write_text("Hi", "utf-16-le")
    with pytest.raises(TextError, match="UTF-8"):
        read_text(path)


def test_presets_are_read_alike(tmp_path):
    (path := tmp_path / "a.yaml").write_text("name: café\n", "cp1252", newline="\r\n")
    assert config.read_yaml(path) == {"name": "café"}
