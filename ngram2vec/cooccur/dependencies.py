"""The dependency contexts of Levy and Goldberg (2014), from a corpus of CoNLL-U files."""

from ngram2vec._kernels.token_table import TokenTable
from ngram2vec.cooccur.corpus import Corpus
from ngram2vec.cooccur.listed_pairs import Column, ListedPairs
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.text.tokens import Tokens
from ngram2vec.text.trees import Tree, arcs, is_treebank, read_trees


def dependency_pairs(corpus: Corpus, workspace: Workspace) -> ListedPairs:
    """Returns two pairs for each arc: (discovers, star/obj) and (star, discovers/obj-1)."""
    for path, _ in corpus.parts:
        if not (is_treebank(path) and path.is_file()):
            raise InputError(
                f"{path}: --context dependency needs parsed text, in files that are named *.conllu"
            )
    batches = (
        _columns(trees)
        for path, _ in corpus.parts
        for trees in read_trees(path, workspace, keep_case=corpus.is_tokenized)
    )
    listed = ListedPairs.of(str(corpus), batches, workspace)
    if not len(listed.pairs):
        raise InputError(f"{corpus}: has no dependencies, since no word has a HEAD; parse the text first")
    return listed


def _columns(trees: list[Tree]) -> list[Column]:
    centres, contexts = [], []
    for tree in trees:
        for head, relation, modifier in arcs(tree):
            centres += [head, modifier]
            contexts += [f"{modifier}/{relation}", f"{head}/{relation}-1"]
    return [_column(centres), _column(contexts)]


def _column(tokens: list[str]) -> Column:
    table = TokenTable()
    ids = Tokens.of(tokens).add_to(table)
    return Tokens(table.text()), ids
