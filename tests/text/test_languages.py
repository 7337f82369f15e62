import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tacotron_tf.errors import SettingsError, TextError
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.g2p.characters import warn_of_many_signs
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

READINGS = re.findall(
    r"(?m)^([\w-]+): (.+) = (.+)$",
    Path(__file__).with_name("locale_readings.txt").read_text("utf-8"),
)


def spoken(text, **settings):
    sentences = FrontEnd(TextSettings(**settings)).sentences(text, strict=True)
    return " | ".join(sentence.spoken[:-1] for sentence in sentences)


def symbols(text, **settings):
    sentence = FrontEnd(TextSettings(**settings)).transcript(text)
    assert not sentence.dropped
    return " ".join(symbol for word in sentence.words for symbol in word.symbols)


@pytest.mark.parametrize(
    ("written", "reading"),
    [
        ("am 3. Mai", "am dritten mai"),
        ("der 1. Januar", "der erste januar"),
        ("7. Okt. 1989", "siebter oktober neunzehnhundertneunundachtzig"),
        ("in der 2. Reihe", "in der zweiten reihe"),
        ("vom 3. bis 5. Juni", "vom dritten bis fünften juni"),
        ("am 24.12.2021", "am vierundzwanzigsten dezember zweitausendeinundzwanzig"),
        ("Es sind 3. Dann gehen wir.", "es sind drei | dann gehen wir"),
        ("Obst, z. B. Äpfel", "obst, zum beispiel äpfel"),
        ("d.h. Dr. Weiß", "das heißt doktor weiß"),
        ("Brot usw. Das reicht.", "brot und so weiter | das reicht"),
        ("Er kam. Er sah.", "er kam | er sah"),
        ("1.234,50 €", "eintausendzweihundertvierunddreißig euro fünfzig"),
        ("1 € und 0,99 €", "ein euro und neunundneunzig cent"),
        ("€ 20,-", "zwanzig euro"),
        ("2,5 Mio. €", "zwei komma fünf millionen euro"),
        ("-3,05 °C", "minus drei komma null fünf grad celsius"),
        ("1 kg und 1 Std.", "ein kilogramm und eine stunde"),
        ("um 9:05 Uhr", "um neun uhr fünf"),
        ("10–12 %", "zehn bis zwölf prozent"),
        ("die 80er", "die achtziger"),
        ("3/4", "drei viertel"),
        ("Hauptstr. 5", "hauptstraße fünf"),
        ("die STRAẞE, die Straße", "die straße, die straße"),
    ],
)
def test_german(written, reading):
    assert spoken(written, language="de") == reading


@pytest.mark.parametrize(("language", "written", "reading"), READINGS)
def test_dates_amounts_and_addresses(language, written, reading):
    assert spoken(written, language=language) == reading


@pytest.mark.parametrize("language", ["de", "nl", "es", "es-MX", "fr"])
@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"0123459.,:/-+ €$%°ºe(", "000", "2024", " km", "a.de", " Uhr"])))
def test_no_digit_is_left_unread(language, pieces):
    sentence = FrontEnd(TextSettings(language)).transcript("".join(pieces))
    assert not re.search(r"\d", sentence.spoken + "".join(sentence.dropped))


def test_a_character_voice_says_a_letter_s_name():
    assert symbols("J. Bach", language="de") == "j o t t b a c h"


def test_hangul_is_taken_apart_unless_the_voice_learnt_syllables():
    korean = TextSettings("ko")
    letters = FrontEnd(korean).transcript("한글").symbols
    assert letters == ("^", *"\u1112\u1161\u11ab\u1100\u1173\u11af", ".")
    unheard = FrontEnd(korean, SymbolTable.build(korean, letters)).transcript("간")
    assert unheard.symbols == ("^", *"\u1100\u1161\u11ab", ".")
    older = FrontEnd(korean, SymbolTable.build(korean, "한글"))
    assert older.transcript("한글").symbols == ("^", "한", "글", ".")


@pytest.mark.parametrize(
    ("language", "text", "remedy"),
    [
        ("ja", "今日は天気が良いので公園に行きます", "in kana"),
        ("yue", "今日天氣好好我哋去公園", "Jyutping"),
        ("am", "".join(map(chr, range(0x1200, 0x1350))), "espeak"),
        ("ja", "".join(map(chr, [*range(0x3041, 0x3097), *range(0x30A1, 0x30FB)])) + "12", ""),
        ("ko", "".join(map(chr, range(0xAC00, 0xD7A4, 13))), ""),
    ],
    ids=["kanji", "han", "ethiopic", "kana", "hangul"],
)
def test_a_script_of_many_signs_gets_a_warning(language, text, remedy, caplog):
    chosen = TextSettings(language)
    warn_of_many_signs(chosen, FrontEnd(chosen).transcript(text).symbols)
    assert remedy in caplog.text
    assert bool(caplog.text) == bool(remedy)


@pytest.mark.parametrize(
    ("language", "written", "reading"),
    [
        ("fr", "M. Roy a 1 200,5 €", "monsieur roy a mille deux cents virgule cinq euros"),
        ("es", "¿Son €21 o -5%?", "son veintiún euros o menos cinco por ciento"),
        ("pt-BR", "16", "dezesseis"),
        ("it", "2,5 o 2.5", "due virgola cinque o due virgola cinque"),
        ("ru", "А. Блок, 42", "а блок, сорок два"),
        ("tr", "IRMAK İçin", "ırmak için"),
        ("yue", "nei5 hou2", "nei5 hou2"),
        ("hi", "नमस्ते दुनिया। फिर", "नमस्ते दुनिया | फिर"),
    ],
)
def test_other_languages_have_no_english_in_them(language, written, reading):
    assert spoken(written, language=language) == reading


@pytest.mark.parametrize(
    ("written", "reading"),
    [
        ("2024年3月5日", "二零二四年三月五日"),
        ("10,105", "一万零一百零五"),
        ("12和110和2000", "十二和一百一十和两千"),
        ("2个第2名", "两个第二名"),
        ("-3.5%", "负百分之三点五"),
        ("¥30", "三十元"),
        ("8:05", "八点零五分"),
        ("1/3", "三分之一"),
        ("你好#1世界#4。再见！", "你好世界|再见"),
    ],
)
def test_mandarin_numbers_become_hanzi(written, reading):
    assert spoken(written, language="zh").replace(" ", "") == reading


@pytest.mark.parametrize(
    ("hanzi", "pinyin"),
    [
        ("你好", "ni2 hao3"),
        ("好，好", "hao3, hao3"),
        ("银行，行走", "yin2 hang2, xing2 zou3"),
        ("不是", "bu2 shi4"),
        ("一天，一个，第一天", "yi4 tian1, yi2 ge4, di4 yi1 tian1"),
        ("绿色的", "lü4se4 de"),
        ("中国女人", "Zhōngguó nǚrén"),
    ],
)
def test_hanzi_sound_like_their_pinyin(hanzi, pinyin):
    assert symbols(hanzi, language="zh") == symbols(pinyin, language="zh")


def test_a_syllable_is_an_initial_and_a_final_with_its_tone():
    assert symbols("zhong1 ai4 qu4 huir4 er2", language="zh") == "zh ong1 ai4 q v4 h ui4 er5 er2"


def test_mandarin_reports_foreign_words():
    assert FrontEnd(TextSettings("zh")).transcript("我用Python").dropped == ("Python",)


@pytest.mark.parametrize(
    ("cleaners", "reading"),
    [
        ("english_cleaners", "doctor muller has two moskva"),
        ("transliteration_cleaners", "dr muller has 2 moskva"),
        ("basic_cleaners", "dr müller has 2 москва"),
    ],
)
def test_cleaners(cleaners, reading):
    sentence = FrontEnd(TextSettings(cleaners=cleaners)).transcript("Dr  Müller has 2 Москва")
    assert "".join(sentence.symbols) == f"^{reading}."


def test_a_character_table_comes_from_the_corpus():
    settings = TextSettings("de")
    table = SymbolTable.build(settings, FrontEnd(settings).transcript("Straße, Cafe").symbols)
    (sentence,) = FrontEnd(settings, table).sentences("Cafe\u0301 Straßen")
    assert "".join(sentence.symbols) == "^cafe straße."
    assert sentence.dropped == ("n",)


@pytest.mark.parametrize(
    "settings",
    [
        {"language": "German!"},
        {"mode": "letters"},
        {"language": "de", "mode": "phonemes"},
        {"language": "de", "cleaners": "english_cleaners"},
        {"mode": "espeak", "cleaners": "basic_cleaners"},
    ],
)
def test_settings_at_odds_are_refused(settings):
    with pytest.raises(SettingsError):
        TextSettings(**settings)


class TestEspeak:
    @pytest.fixture(autouse=True)
    def installed(self):
        pytest.importorskip("espeakng_loader")

    def test_words_keep_their_own_sounds_in_context(self):
        sentence = FrontEnd(TextSettings(mode="espeak")).transcript("Out of the end of the day")
        words = ["".join(word.symbols) for word in sentence.words]
        assert words[2:] == ["ðɪ", "ˈɛnd", "ʌv", "ðə", "dˈeɪ"]

    def test_languages_can_take_turns(self):
        german, french = (FrontEnd(TextSettings(name, "espeak")) for name in ("de", "fr"))
        for _ in range(2):
            assert german.transcript("schön").words[0].symbols == ("ʃ", "ˈøː", "n")
            assert french.transcript("chat").words[0].symbols == ("ʃ", "ˈa")

    def test_written_sounds_match_its_own(self):
        own = symbols("hello", mode="espeak")
        assert symbols("{HH AH0 L OW1}", mode="espeak") == own
        assert symbols("{həˈloʊ}", mode="espeak") == own
        assert symbols("{" + own + "}", mode="espeak") == own

    def test_it_reads_numbers_that_num2words_cannot(self):
        assert symbols("2", language="sw", mode="espeak") == symbols(
            "mbili", language="sw", mode="espeak"
        )

    @pytest.mark.parametrize(
        ("language", "written", "sounds"),
        [
            ("fr", "80 ans", "katʁəvˈɛ̃zˈɑ̃"),
            ("fr", "14:30", "katˈɔʁzˈœʁtʁˈɑ̃t"),
            ("sv", "1:a", "fˈœʂta"),
            ("sw", "3.5", "tˈatunˌuktatˈano"),
        ],
    )
    def test_it_is_left_the_digits(self, language, written, sounds):
        assert symbols(written, language=language, mode="espeak").replace(" ", "") == sounds

    def test_kanji_are_reported_since_it_cannot_read_them(self):
        assert FrontEnd(TextSettings("ja", "espeak")).transcript("山です").dropped == ("山",)

    def test_an_unknown_language_is_named(self):
        with pytest.raises(TextError, match="no language 'xx'"):
            FrontEnd(TextSettings("xx", "espeak"))


def test_a_number_that_num2words_loops_on_is_read_by_digit():
    assert len(spoken("1234567", language="am").split()) == 7
