"""The workloads of beside_peers.py. Their commands run in its folder, where the corpus is corpus.txt."""

from dataclasses import dataclass

WORDS = "corpus2vocab --corpus_file corpus.txt --vocab_file words.n2v --min_count 10"
BIGRAMS = "corpus2vocab --corpus_file corpus.txt --vocab_file bigrams.n2v --min_count 10 --feature ngram"
UNI_BI = (
    "--corpus_file corpus.txt --vocab_file bigrams.n2v --cooccur ngram_ngram --overlap --win 2 --sub 1e-5"
)
WORD_PAIRS = "--corpus_file corpus.txt --vocab_file words.n2v --win 5 --dirty"
BIGRAM_COUNTS = f"corpus2counts {UNI_BI} --counts_file uni_bi.n2v"
WORD_COUNTS = f"corpus2counts {WORD_PAIRS} --sub 0 --distance_weight --counts_file word_counts.n2v"
PPMI = "counts2ppmi --counts_file uni_bi.n2v --ppmi_file ppmi.n2v"
WORD_PPMI = "counts2ppmi --counts_file word_counts.n2v --ppmi_file word_ppmi.n2v --cds 0.75"
# Every setting that would follow the corpus's size is given, so that the peers get the same ones.
SGNS_SETTINGS = "--size 300 --iter 3 --lr 0.025 --input_vector_file ours.n2v"
SGNS = f"corpus2sgns {WORD_PAIRS} --sub 2e-4 --dynamic_win {SGNS_SETTINGS}"
PAIRS_SGNS = f"pairs2sgns --pairs_file pairs.n2v {SGNS_SETTINGS}"
SUBWORD = "--corpus_file corpus.txt --model_file ours.n2v --size 300 --iter 3 --min_count 10 --sub 1e-4"
GLOVE = (
    "counts2glove --counts_file word_counts.n2v --size 300 --x_max 10 --iter 10 "
    "--input_vector_file ours.n2v --output_vector_file contexts.n2v"
)
ANALOGIES = "analogy_eval --test_file google --input_vector_file"


@dataclass(frozen=True)
class Workload:
    """Commands to time. The peer is the fastest of `peer_runs` (arguments of
    peers.py), or else is not run: then its time is `peer_in_g` times gensim's, a ratio measured on
    another machine on the same corpus, and its scores are `recorded_scores` or those of `yardstick`.
    One with no peer is only timed."""

    title: str
    peer: str
    timed: tuple[str, ...]
    before: tuple[str, ...] = ()
    vectors: str = ""  # with any flags for scoring them; the last timed command then takes a seed
    peer_runs: tuple[str, ...] = ()
    peer_in_g: float = 0
    recorded_scores: tuple[float, ...] = ()
    yardstick: str = ""


WORKLOADS = {
    "sgns": Workload(
        "Corpus to SGNS", "gensim", (WORDS, SGNS), vectors="ours.n2v", peer_runs=("gensim",)
    ),
    "pairs2sgns": Workload(
        "SGNS on uni_bi pairs", "the original", (PAIRS_SGNS,),
        before=(BIGRAMS, f"corpus2pairs {UNI_BI} --pairs_file pairs.n2v"),
        vectors="ours.n2v", peer_in_g=165 / 164, yardstick=f"{PAIRS_SGNS} --exact",
    ),
    "bigram_counts": Workload(
        "Corpus to uni_bi counts", "the original", (BIGRAMS, BIGRAM_COUNTS), peer_in_g=167 / 164
    ),
    "word_counts": Workload(
        "Corpus to word counts", "Stanford GloVe", (WORDS, WORD_COUNTS), peer_in_g=14.7 / 164
    ),
    "phrases": Workload(
        "Phrases", "gensim", ("phrases --corpus_file corpus.txt --output_file phrases.tsv",),
        peer_runs=("gensim_phrases",),
    ),
    "glove": Workload(
        "GloVe", "Stanford GloVe", (GLOVE,), before=(WORDS, WORD_COUNTS),
        vectors="ours.n2v --output_vector_file contexts.n2v --ensemble add",
        peer_in_g=574 / 164, recorded_scores=(0.408, 0.176, 0.197),
    ),
    "ppmi": Workload(
        "PPMI", "the original", (PPMI,), before=(BIGRAMS, BIGRAM_COUNTS), peer_in_g=19 / 164
    ),
    "svd": Workload(
        "SVD", "SciPy", ("ppmi2svd --ppmi_file word_ppmi.n2v --svd_file ours.n2v --size 300 --eig 0.5",),
        before=(WORDS, WORD_COUNTS, WORD_PPMI),
        vectors="ours.n2v", peer_runs=("scipy propack", "scipy arpack"),
    ),
    "skipgram": Workload(
        "Skip-gram with subwords", "fastText", (f"corpus2skipgram {SUBWORD} --lr 0.05 --win 5",),
        vectors="ours.n2v", peer_runs=("fasttext skipgram 5",),
    ),
    "cbow": Workload(
        "CBOW with subwords", "fastText", (f"corpus2cbow {SUBWORD} --lr 0.05 --win 10",),
        vectors="ours.n2v", peer_runs=("fasttext cbow 10",),
    ),
    "cbow_trigrams": Workload(
        "CBOW with subwords and trigrams", "sent2vec",
        (f"corpus2cbow {SUBWORD} --lr 0.05 --win 10 --order 3 --dropout 2",),
        vectors="ours.n2v", peer_in_g=348 / 164, recorded_scores=(0.454, 0.490, 0.758),
    ),
    "sent2vec": Workload(
        "Sent2Vec with trigrams", "sent2vec",
        (f"corpus2sent2vec {SUBWORD} --order 3 --dropout 4 --negative 10 --lr 0.2",),
        vectors="ours.n2v", peer_in_g=221 / 164, recorded_scores=(0.438, 0.129, 0.183),
    ),
    "sent2vec_words": Workload(
        "Sent2Vec with words alone", "", (f"corpus2sent2vec {SUBWORD} --negative 10 --lr 0.2",),
        vectors="ours.n2v",
    ),
    "dense_analogies": Workload(
        "Analogies, dense", "the original", (f"{ANALOGIES} ours.n2v",),
        before=(WORDS, SGNS.replace("--iter 3", "--iter 1")), peer_in_g=13 / 164,
    ),
    "sparse_analogies": Workload(
        "Analogies, sparse", "the original", (f"{ANALOGIES} ppmi.n2v",),
        before=(BIGRAMS, BIGRAM_COUNTS, PPMI), peer_in_g=19 / 164,
    ),
}  # fmt: skip
