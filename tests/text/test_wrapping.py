import pytest

from ngram2vec.text.wrapping import join_wrapped_lines


@pytest.mark.parametrize(
    ("paragraph", "expected"),
    [
        ("The govern-\nment met the commit- \n  tee\ntoday.\n", "The government met the committee today."),
        ("GOVERN-\nMENT, Regie¬\nrung, ex\xad\nample", "GOVERNMENT, Regierung, example"),
        ("a well-\nknown Anglo-\nSaxon ill-\nness", "a well-known Anglo-Saxon illness"),
        ("an un-\nknown, kind-\nhearted mother-in-\nlaw", "an unknown, kind-hearted mother-in-law"),
        ("1914-\n18, e-\nmail, dit-\nil", "1914-18, e-mail, dit-il"),
        ("Sea-water is sea-\nwater", "Sea-water is sea-water"),
        ("McDonald or Mc-\nDonald", "McDonald or McDonald"),
        ("Ein-\nund Ausgang", "Ein- und Ausgang"),
        ("so--\nand -\nthen", "so-- and - then"),
        ("我们喜\n欢数学，\n也喜欢\nmusic", "我们喜欢数学，也喜欢 music"),
        ("新しい 本 を\n読み 終え た", "新しい 本 を 読み 終え た"),
        ("", ""),
    ],
)
def test_join_wrapped_lines(paragraph, expected):
    assert join_wrapped_lines(paragraph) == expected


def test_a_long_paragraph_takes_linear_time():
    assert join_wrapped_lines("ab-\n" * 100_000 + "c") == "ab" * 100_000 + "-c"
