from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("raw", "flags", "expected"),
    [
        (
            '<doc id="1" url="http://x" title="T">\n'
            "Dr. Lee doesn’t pay 1,000 (or 2.5). Café &amp; tea!\n</doc>",
            "",
            "dr lee doesn't pay 1,000 or 2.5\ncafé tea\n",
        ),
        ('{"id": "1", "text": "One two.\\nThree"}', "", "one two\nthree\n"),
        ("Привет, МИР. हिन्दी भाषा। Ｗide", "", "привет мир\nहिन्दी भाषा\nwide\n"),
        ("数学是Math，很难。你好", "--characters", "数 学 是 math 很 难\n你 好\n"),
        ("数学 很难。", "", "数学 很难\n"),
    ],
)
def test_clean(run, raw, flags, expected):
    Path("raw").write_text(raw, "utf-8")
    run(f"clean --input_file raw --output_file corpus {flags}")
    assert Path("corpus").read_text("utf-8") == expected


@pytest.mark.parametrize("name", ["enwiki", "zhwiki"])
def test_real_extractor_output_loses_its_markup(run, shared_data, name):
    run(f"clean --input_file {shared_data}/raw/{name}-extracted.txt.xz --output_file corpus --characters")
    text = Path("corpus").read_text("utf-8")
    assert len(text.split()) > 10_000
    assert text == text.lower()
    assert not any(trace in text for trace in ("<", "curid", "\n\n", "  "))
