"""Spanish: its words for the shared rules, and numbers that agree with their noun."""

import dataclasses
import re

from tacotron_tf.text.language import (
    WORD_END,
    Language,
    Match,
    after,
    any_of,
    joined,
    rule,
    table,
    word_after,
    word_before,
    words,
)
from tacotron_tf.text.normalization.locale import Fraction, Locale, Noun, nouns
from tacotron_tf.text.normalization.number_words import CldrNumbers
from tacotron_tf.text.normalization.rules import language_of

_WITH_DECIMAL_POINT = words("do gt hn mx ni pa pe pr sv us")
_WITH_PESOS = words("ar cl co cu do mx uy")

_NO_NOUNS = words("""
    a al ante antes como con contra cuando de del desde después donde e el en entonces entre era
    es está están estás fue ha han hasta hay la las le les lo los me menos mientras mis más ni no
    nos o para pero por porque pues que se según será si sin sobre son su sus también te tiene
    tras tus u un una unas unos y ya""")
_LABELS = words("""
    número núm capítulo página artículo sala canal línea habitación puerta nivel paso tema versión
    el día año piso planta fase tipo grupo opción figura tabla""")
_BEFORE_A_YEAR = words("de del desde en hasta")
_FEMININE = re.compile(r"(?:as?|[cs]i[oó]n(?:es)?|[dt]ad(?:es)?|tud(?:es)?|umbres?)$")
_ALSO_FEMININE = words("""
    mujer mujeres vez veces noche noches tarde tardes calle calles clase clases parte partes madre
    madres ley leyes flor flores llave llaves mano manos foto fotos moto motos imagen imágenes
    red redes serie series especie especies frase frases fuente fuentes nave naves muerte muertes
    luz luces voz voces señal señales torre torres base bases fase fases ave aves nube nubes nuez
    nueces razón razones región regiones reunión reuniones opinión opiniones cárcel cárceles""")
_ALSO_MASCULINE = re.compile(
    r"(?:día|mapa|planeta|problema|tema|sistema|idioma|clima|poema|esquema|[a-z]*grama|tranvía"
    r"|[a-z]{2,}ista|atleta|poeta|dilema|síntoma|drama|diploma|cometa)s?"
)
_RANKED = words("piso lugar puesto grado año curso aniversario congreso premio capítulo siglo")
_PARTS = dict(enumerate(("medio", "tercio"), 2)) | {100: "centésimo", 1000: "milésimo"}


def _gender(word: str) -> str | None:
    """Guessed from the ending. None if the word is no noun."""
    word = word.lower()
    if not word.isalpha() or word in _NO_NOUNS or word.endswith("ó"):
        return None
    is_feminine = _FEMININE.search(word) and not _ALSO_MASCULINE.fullmatch(word)
    return "feminine" if is_feminine or word in _ALSO_FEMININE else "masculine"


class _SpanishNumbers(CldrNumbers):
    def _say(self, value: int, kind: str) -> str:
        said = super()._say(value, kind)
        if kind != "feminine":
            return said
        # CLDR leaves thousands masculine, but it is "doscientas mil personas".
        return re.sub(r"ientos\b(?!.*llones)", "ientas", said)

    def _rule_set(self, kind: str) -> str:
        return "spellout-ordinal-masculine" if kind == "ordinal" else super()._rule_set(kind)


class _Spanish(Locale):
    def number(self, match: Match) -> str:
        """Before a noun: "un año", "veintiuna veces", "doscientas personas"."""
        previous, following = word_before(match).lower(), word_after(match)
        if following == "mil":
            counted = re.match(r" mil (\w+)", after(match))
            is_feminine = counted and _gender(counted[1]) == "feminine" and match[0].endswith("00")
            return self.numbers.read(match[0], "feminine" if is_feminine else "masculine")
        if previous in ("la", "las") and re.fullmatch("2?1", match[0]):  # The hour.
            return self.numbers.read(match[0], "feminine")
        is_year = previous in _BEFORE_A_YEAR and re.fullmatch(r"(?:19|20)\d\d", match[0])
        agrees = match[0] == "1" or (following.endswith("s") and not is_year)
        gender = _gender(following) if agrees and previous not in _LABELS else None
        said = self.numbers.read(match[0], gender or "cardinal")
        return f"{said} de" if gender and said.endswith(("llón", "llones")) else said

    def count(self, number: str, noun: Noun, earlier: str = "") -> str:
        said = self.numbers.read(number, noun.gender)
        is_millions = said.endswith(("llón", "llones")) and noun.gender != "cardinal"
        return self.of(said, noun) if is_millions else super().count(number, noun)

    def of(self, amount: str, noun: Noun) -> str:
        return f"{amount} {'' if amount.endswith(' mil') else 'de '}{noun.several}"

    def ordinal(self, number: str, kind: str, following: str) -> str:
        """Primero and tercero lose their o before a noun."""
        said = super().ordinal(number, kind.removeprefix("short-"), following)
        is_short = kind == "short-ordinal" or _gender(following) == "masculine"
        return re.sub("(?<=primer|tercer)o$", "", said) if is_short else said

    def fraction(self, value: Fraction, unit: Noun | None, following: str) -> str:
        gender = unit.gender if unit else _gender(following)
        if value[1:] == (1, 2) and (gender or value.whole):
            part, link = "media" if gender == "feminine" else "medio", ""
        else:
            numerator = self.numbers.whole(str(value.numerator), "masculine")
            part = f"{numerator} {self._part(value.denominator)}{'s' * (value.numerator > 1)}"
            link = "de" if unit and gender != "cardinal" else ""
        if value.whole:
            if unit:
                return f"{self.count(value.whole, unit)} y {part}"
            kind = "feminine" if gender == "feminine" else "cardinal"
            return f"{self.numbers.whole(value.whole, kind)} y {part}"
        return joined(part, link, unit and unit.one)

    def _part(self, denominator: int) -> str:
        if denominator in _PARTS or denominator <= 10:
            return _PARTS.get(denominator) or self.numbers.whole(str(denominator), "ordinal")
        cardinal = self.numbers.whole(str(denominator)).replace(" y ", "i")
        return cardinal.translate(str.maketrans("éó", "eo")).removesuffix("a") + "avo"


_CURRENCIES = nouns("""
    € euro/euros, EUR euro/euros, euro euro/euros, euros euro/euros, $ dólar/dólares,
    US$ dólar/dólares, USD dólar/dólares, MXN peso/pesos, CHF franco/francos, ¥ yen/yenes""")
_LOCALE = _Spanish(
    numbers=_SpanishNumbers("es", ","),
    months=(
        *("enero", "febrero", "marzo", "abril", "mayo", "junio", "julio", "agosto", "septiembre"),
        *("octubre", "noviembre", "diciembre"),
    ),
    date="{day} de {month}",
    year="de {year}",
    whole_hour="{hour} en punto",
    time="{hour} y {minute}",
    seconds="con {seconds}",
    hour_gender="feminine",
    clock_words=frozenset(("h", "hs", "hrs", "horas", "en punto")),
    price="{amount} con {cents}",
    currencies=_CURRENCIES | nouns("£ libra/libras, GBP libra/libras", "feminine"),
    cents=nouns("""
        euro céntimo/céntimos, dólar centavo/centavos, peso centavo/centavos,
        libra penique/peniques"""),
    scales=nouns("millón millón/millones, millones millón/millones, M millón/millones"),
    units=nouns("""
        mm milímetro/milímetros, cm centímetro/centímetros, m metro/metros,
        km kilómetro/kilómetros, cm² centímetro cuadrado/centímetros cuadrados,
        m² metro cuadrado/metros cuadrados, km² kilómetro cuadrado/kilómetros cuadrados,
        cm³ centímetro cúbico/centímetros cúbicos, m³ metro cúbico/metros cúbicos,
        mg miligramo/miligramos, g gramo/gramos, kg kilogramo/kilogramos, ml mililitro/mililitros,
        cl centilitro/centilitros, l litro/litros, L litro/litros,
        km/h kilómetro por hora/kilómetros por hora, m/s metro por segundo/metros por segundo,
        °C grado Celsius/grados Celsius, ºC grado Celsius/grados Celsius, ° grado/grados,
        °F grado Fahrenheit/grados Fahrenheit, W vatio/vatios, kW kilovatio/kilovatios,
        MW megavatio/megavatios, kWh kilovatio hora/kilovatios hora, V voltio/voltios,
        Hz hercio/hercios, kHz kilohercio/kilohercios, MHz megahercio/megahercios,
        GHz gigahercio/gigahercios, dB decibelio/decibelios, kB kilobyte/kilobytes,
        KB kilobyte/kilobytes, MB megabyte/megabytes, GB gigabyte/gigabytes, TB terabyte/terabytes,
        min minuto/minutos, s segundo/segundos, ms milisegundo/milisegundos""")
    | nouns("h hora/horas, t tonelada/toneladas, kcal kilocaloría/kilocalorías", "feminine")
    | nouns("% por ciento", "cardinal"),
    per="por",
    ordinal_suffixes={
        **dict.fromkeys(words("º .º .° .o ro do to mo vo no"), "ordinal"),
        **dict.fromkeys(words("ª .ª .a ra era da ta ma va na"), "ordinal-feminine"),
        **dict.fromkeys(words("er .er"), "short-ordinal"),
    },
    telephone_cues=words("""
        tel tfno teléfono móvil celular fax llama llame llamar llámame llámanos marca marque"""),
    signs=table("""
        & y, % por ciento, ‰ por mil, + más, − menos, = igual a, € euros, $ dólares, £ libras,
        ° grados, § párrafo, @ arroba, × por, / barra, # número"""),
    between_numbers=table("- a, : a, . punto"),
    address_signs=table("""
        . punto, - guion, _ guion bajo, : dos puntos, ? interrogación, # almohadilla,
        ~ virgulilla"""),
    abbreviations=table("""
        sr. señor, sra. señora, srta. señorita, sres. señores, dr. doctor, dra. doctora,
        prof. profesor, p.ej. por ejemplo, pág. página, núm. número, tel. teléfono,
        tfno. teléfono, av. avenida, avda. avenida, aprox. aproximadamente, dpto. departamento"""),
    closing_abbreviations=table("""
        etc. etcétera, ud. usted, uds. ustedes, ee.uu. Estados Unidos, a.c. antes de Cristo,
        d.c. después de Cristo, a.m. A M, p.m. P M"""),
    sentence_openers=words("El La Los Las Un Una Él Ella Yo Es En Pero Luego Después No Se Y"),
    clause_openers=words("aunque cuando mientras ni o pero porque que si sino y"),
)


@rule(rf"([1-9]\d?)°(?= {any_of(_RANKED)}{WORD_END})")
def _ordinal_with_a_degree_sign(match: Match) -> str:
    return _LOCALE.ordinal(match[1], "ordinal", word_after(match))


@rule(r"[Nn]\.?[º°](?= ?\d)", first="[Nn]")
def _number_sign(match: Match) -> str:
    return "número"


def spanish(region: str) -> Language:
    """`region`, such as "mx", decides the decimal mark and what $ stands for."""
    locale = _LOCALE
    if region in _WITH_DECIMAL_POINT:
        locale = dataclasses.replace(locale, numbers=_SpanishNumbers("es", "."))
    if region in _WITH_PESOS:
        currencies = {**locale.currencies, "$": _CURRENCIES["MXN"]}
        locale = dataclasses.replace(locale, currencies=currencies)
    return language_of(locale, (_ordinal_with_a_degree_sign, _number_sign))
