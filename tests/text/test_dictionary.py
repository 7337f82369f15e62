from tacotron_tf.text.g2p.english import dictionary


def test_every_word_of_the_file_is_found_and_no_other():
    listed = dict(dictionary.entries())
    assert len(listed) > 120_000
    assert [word for word in listed if dictionary.look_up(word) is None] == []
    assert dictionary.variants("a") == [("AH0",), ("EY1",)]
    assert [dictionary.look_up(word) for word in ("", "qwxz", "é", "\ud800", "~")] == [None] * 5
