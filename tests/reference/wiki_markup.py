"""The kernel's passes over wikitext, by regular expressions."""

import re

MARKUP = "[]{}|!<>'=*#:_"
STAND_INS = "".join(chr(0xFDD0 + i) for i in range(len(MARKUP)))


def without_extensions(text, names):
    def replacement(found):
        name, inside = found.groups("")
        if name.lower() in ("nowiki", "pre"):
            return f"\0{inside.translate(str.maketrans(MARKUP, STAND_INS))}\0"
        return " " if name else ""

    tag = rf"<({'|'.join(names.decode().split())})\b[^<>]*>"
    inside = r"(?<!/>)((?:(?!</?\1\b).)*)</\1[ \t\n]*>"
    return re.sub(rf"<!--.*?(?:-->|\Z)|{tag}(?:{inside})?", replacement, text, flags=re.I | re.S | re.A)


def with_pairs_replaced(text, brackets, words, max_depth):
    opening, closing = (2 * bracket for bracket in brackets)
    parts = re.split(f"({re.escape(opening)}|{re.escape(closing)})", text)
    levels, is_after_word = [parts[0]], []
    for i in range(1, len(parts), 2):
        if parts[i] == opening:
            levels.append("")
            is_after_word.append(bool(re.search(r"[^\W_] \Z", parts[i - 1])))
        elif len(levels) > 1:
            goes_on = "".join(parts[i + 1 :])[:1] not in ("", "\n")
            inside, is_in_sentence = levels.pop(), is_after_word.pop() and goes_on
            levels[-1] += words(inside, is_in_sentence) if len(levels) <= max_depth else " "
        levels[-1] += parts[i + 1]
    return opening.join(levels)


def without_plain_links(text):
    return re.sub(r"\[\[(?:[^\[\]|:]*\|([^\[\]]*)|([^\[\]|:]*))\]\]", r"\1\2", text)


def plain_lines(text):
    lines = [without_emphasis(line).lstrip("*#:;= \t").rstrip("= \t") for line in text.split("\n")]
    return "\n".join(line for line in lines if line.strip("-")).translate(
        str.maketrans(STAND_INS, MARKUP, "\0")
    )


def without_emphasis(line):
    parts = re.split("(''+)", line)
    is_italic = is_bold = False
    for i in range(1, len(parts), 2):
        length, is_in_word = len(parts[i]), parts[i - 1][-1:].isalpha() and parts[i + 1][:1].isalnum()
        has_italics = is_italic or parts[i + 2 : i + 3] == ["''"]
        is_apostrophe = length == 3 and is_in_word and has_italics and not is_bold
        is_italic ^= is_apostrophe or length == 2 or length >= 5
        is_bold ^= length >= 3 and not is_apostrophe
        parts[i] = "'" if is_apostrophe or length == 4 else ""
    return "".join(parts)
