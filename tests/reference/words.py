"""The tokens and sentences of normalised text, by regular expressions."""

import re

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
START = f"(?=[^\\W_{HAN}])"
LETTER = f"(?:[^\\W_{HAN}]|[\u0300-\u036f\u093e-\u094d\u200c\u200d])"
WORD = f"{START}{LETTER}+(?:(?:['.-]{START}|(?<=\\d),(?=\\d)|(?<=[lL])·(?=[lL])){LETTER}+)*"
SHARP, PLUSES = f"[a-zA-Z]#(?!{START})", r"(?:(?<=[a-zA-Z])\+\+(?![a-zA-Z]))?"
SENTENCE_END = re.compile(r"[!?。।\x1e]|\.[\"'”»)\]]*(?=\s)")
ABBREVIATION = re.compile(
    r"(?<![\w'])(?:[^\W\d_]|mrs?|ms|dr|prof|st|mt|jr|sr|vs|cf|ca|fig|vol|pp)\Z", re.IGNORECASE
)


def tokens_of(text, single_han):
    return re.findall(f"{SHARP}|{WORD}{PLUSES}|[{HAN}]{'' if single_han else '+'}", text)


def sentences_of(line):
    start, has_capitals = 0, any(map(str.isupper, line))
    for end in SENTENCE_END.finditer(line):
        goes_on = has_capitals and line[end.end() :].lstrip()[:1].islower()
        if end[0][0] != "." or not (goes_on or ABBREVIATION.search(line[: end.start()])):
            yield line[start : end.start()]
            start = end.end()
    yield line[start:]
