"""A corpus to one of the second paper's models."""

from ngram2vec.cooccur.words import count_words
from ngram2vec.errors import UsageError
from ngram2vec.formats.fasttext_bin import check_fits_fasttext
from ngram2vec.formats.vector_files import write_model, write_word_vectors
from ngram2vec.job.calls import command
from ngram2vec.job.flags import paths_in
from ngram2vec.job.job import Job
from ngram2vec.models.cbow import CbowFlags, cbow_architecture
from ngram2vec.models.sent2vec import Sent2vecFlags, sent2vec_architecture
from ngram2vec.models.skipgram import SkipgramFlags, skipgram_architecture
from ngram2vec.models.subword import Architecture, train_subword_model
from ngram2vec.models.subword_flags import SubwordFlags
from ngram2vec.models.subword_weights import check_layout
from ngram2vec.text.corpus import Corpus
from ngram2vec.training.aids import training_aids


@command(CbowFlags)
def corpus2cbow(flags: CbowFlags, job: Job) -> None:
    """Trains fastText's CBOW, with word n-grams if --order is above 1. Subsampling keeps a word of
    frequency f with the chance √(t/f) + t/f.

    Example: ngram2vec corpus2cbow --corpus_file corpus.txt --model_file cbow.n2v --preset cbow-char-bi
    """
    _train(cbow_architecture(flags), flags, job)


@command(SkipgramFlags)
def corpus2skipgram(flags: SkipgramFlags, job: Job) -> None:
    """Trains fastText's skip-gram. Subsampling keeps a word of frequency f with the chance √(t/f) + t/f.

    Example: ngram2vec corpus2skipgram --corpus_file corpus.txt --model_file skipgram.bin --size 300
    """
    _train(skipgram_architecture(flags), flags, job)


@command(Sent2vecFlags)
def corpus2sent2vec(flags: Sent2vecFlags, job: Job) -> None:
    """Trains Sent2Vec, whose context is the whole line, cut after each 1,024 known words. Subsampling makes a
    word of frequency f a target with the chance √(t/f) + t/f.

    Example: ngram2vec corpus2sent2vec --corpus_file corpus.txt --model_file sent2vec.n2v --preset sent2vec-bi
    """
    _train(sent2vec_architecture(flags), flags, job)


def _train(architecture: Architecture, flags: SubwordFlags, job: Job) -> None:
    workspace = job.workspace
    whole, vectors = job.optional_output(flags.model_file), job.optional_output(flags.input_vector_file)
    if whole and not whole.is_native:
        if not whole.is_binary:
            raise UsageError(f"{whole.path}: name a model *.n2v, or *.bin for fastText's format")
        if architecture.layout.architecture == "sent2vec":
            raise UsageError(f"{whole.path}: fastText's format cannot hold Sent2Vec; name it *.n2v")
    check_layout(architecture.layout, 0)
    aids = training_aids(flags, job)

    corpus = Corpus.of(paths_in(flags.corpus_file))
    counted = count_words(
        corpus, workspace, min_count=flags.min_count, max_words=flags.max_vocab, with_spool=True
    )
    if whole and whole.is_binary:
        check_fits_fasttext(whole, counted.words.tokens)
    model = train_subword_model(counted, architecture, flags, aids, workspace)
    if whole:
        write_model(whole, model, workspace)
    if vectors:
        write_word_vectors(vectors, model.vectors(), workspace)
