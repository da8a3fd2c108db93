"""Queries to their nearest words and n-grams."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ngram2vec.core.command import command
from ngram2vec.core.flags import Read
from ngram2vec.core.job import Job
from ngram2vec.core.option_specs import CASE, COMPOSE, QUERY, TOP_NUM, VECTOR_FILE
from ngram2vec.core.resources import ResourceFlags
from ngram2vec.errors import InputError
from ngram2vec.formats.figures import PlotFlags, write_plot
from ngram2vec.formats.vector_files import read_vectors
from ngram2vec.vectors.composing import with_composed
from ngram2vec.vectors.maps import check_fits_a_map, neighbour_map
from ngram2vec.vectors.neighbours import Neighbours, nearest, nearest_composed
from ngram2vec.vectors.similarity_index import Space, SpaceFlags

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class DistanceFlags(SpaceFlags, PlotFlags, ResourceFlags):
    vector_file: Annotated[Read, VECTOR_FILE]
    query: Annotated[str | Iterable[str], QUERY] = ()
    case: Annotated[str | None, CASE] = None
    top_num: Annotated[int, TOP_NUM] = 10
    compose: Annotated[bool, COMPOSE] = False


@command(DistanceFlags)
def distance(flags: DistanceFlags, job: Job) -> Iterator[Neighbours]:
    """Lists the nearest words and, apart from them, the nearest n-grams. Without --query it prompts
    until EXIT. Without --case a query is tried as typed, and then in lower case. --plot_file draws the
    queries with their neighbours.

    Example: ngram2vec distance --vector_file sgns.input --query "new york"
    """
    path, picture, results = Path(flags.vector_file), job.optional_output(flags.plot_file), []
    space = flags.space(read_vectors(path, job.workspace), path, flags.case or "typed")
    for query in flags.query:
        found = (nearest_composed if flags.compose else nearest)(
            space, query, flags.top_num, job.workspace.threads
        )
        if not (found.known or flags.compose) and len(query.split()) > 1:
            _advise_on_phrases(space, path)
        yield found
        if picture:
            results.append(found)
            check_fits_a_map(len(results), flags.top_num)
    if picture:
        if flags.compose:
            space = with_composed(space, [(found.query,) for found in results])
        plot = neighbour_map(path.name, space, results, flags.top_num)
        if plot is None:
            raise InputError(f"{path}: has none of the queries, so there is nothing to draw")
        write_plot(picture, plot)


def _advise_on_phrases(space: Space, path: Path) -> None:
    if space.vectors.tokens.orders.max() == 1:
        log.warning(
            "%s has no n-grams; the pair-based trainers add them with --input_order 2, and --compose makes "
            "one from its words",
            path,
        )
    else:
        log.info("--compose gives a phrase that was never seen a vector from its words")
