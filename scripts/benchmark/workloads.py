"""The workloads of beside_peers.py. Their commands run in its folder, where the corpus is corpus.txt."""

from dataclasses import dataclass

from benchmark import peers
from benchmark.peers import Peer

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
# Our --sub 2e-4 keeps as many tokens as the 1e-4 of gensim and pWord2Vec, whose formula differs.
SGNS = f"corpus2sgns {WORD_PAIRS} --sub 2e-4 --dynamic_win {SGNS_SETTINGS}"
PAIRS_SGNS = f"pairs2sgns --pairs_file pairs.n2v {SGNS_SETTINGS}"
SUBWORD = "--corpus_file corpus.txt --model_file ours.n2v --size 300 --iter 3 --min_count 10 --sub 1e-4"
SENT2VEC = f"corpus2sent2vec {SUBWORD} --negative 10 --lr 0.2"
GLOVE = (
    "counts2glove --counts_file word_counts.n2v --size 300 --x_max 10 --iter 10 "
    "--input_vector_file ours.n2v --output_vector_file contexts.n2v"
)
QUICK_SGNS = SGNS.replace("--iter 3", "--iter 1")
ANALOGIES = "analogy_eval --test_file google --input_vector_file"
EMBED = "embed --corpus_file corpus.txt --model_file ours.n2v --pooling mean --vector_file lines.npy"


@dataclass(frozen=True)
class Workload:
    """Our commands to time, and the peers that do the same job."""

    title: str
    timed: tuple[str, ...]
    peers: tuple[Peer, ...] = ()
    before: tuple[str, ...] = ()
    vectors: str = ""  # with any flags for scoring them; the last timed command then takes a seed

    @property
    def reads_test_sets(self) -> bool:
        return bool(self.vectors) or self.timed[-1].startswith(ANALOGIES)


WORKLOADS = {
    "sgns": Workload("Corpus to SGNS", (WORDS, SGNS), (peers.GENSIM, peers.PWORD2VEC), vectors="ours.n2v"),
    "pairs2sgns": Workload(
        "SGNS on uni_bi pairs", (PAIRS_SGNS,), (peers.ORIGINAL_SGNS,),
        before=(BIGRAMS, f"corpus2pairs {UNI_BI} --pairs_file pairs.n2v"), vectors="ours.n2v",
    ),
    "bigram_counts": Workload("Corpus to uni_bi counts", (BIGRAMS, BIGRAM_COUNTS), (peers.ORIGINAL_COUNTS,)),
    "word_counts": Workload("Corpus to word counts", (WORDS, WORD_COUNTS), (peers.STANFORD_COUNTS,)),
    "phrases": Workload(
        "Phrases", ("phrases --corpus_file corpus.txt --output_file phrases.tsv",), (peers.GENSIM_PHRASES,)
    ),
    "glove": Workload(
        "GloVe", (GLOVE,), (peers.STANFORD_GLOVE,), before=(WORDS, WORD_COUNTS),
        vectors="ours.n2v --output_vector_file contexts.n2v --ensemble add",
    ),
    "ppmi": Workload("PPMI", (PPMI,), (peers.ORIGINAL_PPMI,), before=(BIGRAMS, BIGRAM_COUNTS)),
    "svd": Workload(
        "SVD", ("ppmi2svd --ppmi_file word_ppmi.n2v --svd_file ours.n2v --size 300 --eig 0.5",),
        (peers.PROPACK, peers.ARPACK), before=(WORDS, WORD_COUNTS, WORD_PPMI), vectors="ours.n2v",
    ),
    "skipgram": Workload(
        "Skip-gram with subwords", (f"corpus2skipgram {SUBWORD} --lr 0.05 --win 5",),
        (peers.FASTTEXT_SKIPGRAM,), vectors="ours.n2v",
    ),
    "cbow": Workload(
        "CBOW with subwords", (f"corpus2cbow {SUBWORD} --lr 0.05 --win 10",),
        (peers.FASTTEXT_CBOW,), vectors="ours.n2v",
    ),
    "cbow_trigrams": Workload(
        "CBOW with subwords and trigrams",
        (f"corpus2cbow {SUBWORD} --lr 0.05 --win 10 --order 3 --dropout 2",),
        (peers.SENT2VEC_CBOW,), vectors="ours.n2v",
    ),
    "sent2vec": Workload(
        "Sent2Vec with trigrams", (f"{SENT2VEC} --order 3 --dropout 4",), (peers.SENT2VEC,),
        vectors="ours.n2v",
    ),
    "sent2vec_words": Workload("Sent2Vec with words alone", (SENT2VEC,), vectors="ours.n2v"),
    "embed": Workload("Sentence vectors", (EMBED,), (peers.FSE, peers.MODEL2VEC), before=(WORDS, QUICK_SGNS)),
    "dense_analogies": Workload(
        "Analogies, dense", (f"{ANALOGIES} ours.n2v",), (peers.ORIGINAL_DENSE,), before=(WORDS, QUICK_SGNS)
    ),
    "sparse_analogies": Workload(
        "Analogies, sparse", (f"{ANALOGIES} ppmi.n2v",), (peers.ORIGINAL_SPARSE,),
        before=(BIGRAMS, BIGRAM_COUNTS, PPMI),
    ),
}  # fmt: skip
