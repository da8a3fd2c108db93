from ngram2vec._kernels import Bytes, Longs

WORD_START: int
ANY_PLACE: int

def find_words(
    text: bytes, prefixes: bytes, starts: Longs, first_bytes: Bytes, is_letter: Bytes
) -> tuple[bytes, Longs]: ...
