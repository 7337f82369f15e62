"""The licence notices of what an export holds besides the voice."""

from tacotron_tf.text.g2p.english import dictionary


def dictionary_notice() -> dict[str, bytes]:
    """By name, the notice that must go with any list made from CMUdict."""
    return {"cmudict.LICENSE": (dictionary.DATA / "cmudict.LICENSE").read_bytes()}
