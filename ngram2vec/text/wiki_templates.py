"""The words that a wiki's templates put into a sentence. A dump's templates are programs, which we do not
run. Those that stand for words mostly show their arguments, and the tables here say which."""

import re
from collections.abc import Callable
from functools import lru_cache

ARGUMENT = re.compile(r"\|((?:[^|\[]++|\[\[[^\[\]]*+\]\]|\[)*+)")
ARGUMENT_NAME = re.compile(r"\s*+([^=<\[]{1,40}+)=")
NUMBER = r"[-−+]?[\d.,/+]++"
QUANTITY = re.compile(rf"{NUMBER}(?: \S++ {NUMBER}(?= \D))* \S++")
ROMAN_NUMERAL = re.compile("[IVX]+")


def _quantity(arguments: list[str]) -> str:
    """Returns 5 km, 5 to 6 km or 5 ft 6 in, without the unit to convert it to."""
    found = QUANTITY.match(" ".join(arguments))
    return found[0] if found else arguments[0]


def _date(arguments: list[str]) -> str:
    """Returns a date that is given whole or in three parts, without the topic that may follow."""
    return arguments[0] if " " in arguments[0] else " ".join(arguments[:3])


def _french_century(arguments: list[str]) -> str:
    if not ROMAN_NUMERAL.fullmatch(arguments[0]):
        return " "
    return f"{arguments[0]}{'er' if arguments[0] == 'I' else 'e'} siècle"


# A pattern for the names, in lower case, and the words that they make of their unnamed arguments.
TEMPLATES: list[tuple[str, Callable[[list[str]], str]]] = [
    (
        "nowrap|nobr|no ?break|small(er)?|big|larger?|em|strong|m?var|math|sc|small ?caps|su[bp]|abbr"
        "|abréviation|tooltip|unicode|polytonic|vanchor|sic|nts|num|numero|formatnum|lang-.+|nihongo"
        "|ill|interlanguage link.*|lien|link-.+|le|仮リンク|citation|citazione|zitat|ipa|flag|hms|uss|ss|mv",
        lambda arguments: arguments[0],
    ),
    ("(block|c)?quote|citation bloc", lambda arguments: f"\n{arguments[0]}\n"),
    ("lang|langx|langue|rtl-lang|script|colou?r", lambda arguments: arguments[:2][-1]),
    ("transl|transliteration|tsl", lambda arguments: arguments[-1]),
    ("unité|nombre|nb|val|nau|dunité|heure|euro|sortname", " ".join),
    ("chem", "".join),
    ("s?frac|fraction|bruch", lambda arguments: " ".join([*arguments[:-2], "/".join(arguments[-2:])])),
    ("convert|cvt|conversion|converti", _quantity),
    ("dat[ea]-?|datum|fecha|dts|(birth|death|start|end)[ -]date.*|date de (naissance|décès)", _date),
    ("as of", lambda arguments: f"as of {arguments[0]}"),
    ("-?s-?|siècle", _french_century),
]
# Templates without arguments. Those for markup are escaped where MediaWiki would not act on them.
SIGNS = {"!": "|", "(!": "{|", "!-": "|-", "=": "&#61;", "'": "&#39;", "'s": "&#39;s", "ndash": "–"}
FRENCH_ORDINAL = re.compile(r"(\d+|[IVX]*)(e|er|re)( siècle)?")
TABLE_END = re.compile(r"(.*[ -])?end( ?box| ?table)?|!\)")
# These take one argument and may stand inside a sentence, but are no part of it.
NOTES = re.compile(
    "cn|fact|citation needed|clarify|when|who|dead link|r|rp|efn.*|sfn.*|ref.*|note.*|harv.*|cit[ae].*|anchor"
    "|flag.*|bandiera|drapeau|ipa.+|respell|audio|main|see also|infobox.*|.*stub|spaces|nbsp|#.*|.*:.*"
)


def template_words(call: str, is_in_sentence: bool) -> str:
    """Returns what stands in the text for `call`, which is the inside of a template's braces."""
    head, bar, _ = call.partition("|")
    if head[:10].lower() == "formatnum:":
        return head[10:].strip()
    name = head.strip()[:80].replace("_", " ")
    if not bar:
        return _words_of_name(name)
    words = _rule(name.lower())
    if not (words or is_in_sentence):
        return " "
    arguments = _unnamed_arguments(call)
    if words and arguments:
        return words(arguments)
    # In any language, a template between the words of a sentence mostly formats its only argument.
    is_wrapper = len(arguments) == len(ARGUMENT.findall(call)) == 1 and not NOTES.fullmatch(name.lower())
    return arguments[0] if is_wrapper else " "


def _words_of_name(name: str) -> str:
    if FRENCH_ORDINAL.fullmatch(name):
        return name
    return "\n|}\n" if TABLE_END.fullmatch(name.lower()) else SIGNS.get(name, " ")


@lru_cache(1 << 12)
def _rule(name: str) -> Callable[[list[str]], str] | None:
    return next((words for names, words in TEMPLATES if re.fullmatch(names, name)), None)


def _unnamed_arguments(call: str) -> list[str]:
    """An argument may also be named by its number, or as the text. Empty ones are left out."""
    arguments = []
    for argument in ARGUMENT.findall(call):
        named = ARGUMENT_NAME.match(argument)
        if not named or named[1].strip().isdecimal() or named[1].strip().lower() in ("text", "texte"):
            arguments.append(argument[named.end() if named else 0 :].strip())
    return [argument for argument in arguments if argument]
