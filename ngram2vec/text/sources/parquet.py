"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from typing import Any

from ngram2vec.core.compression import open_seekable
from ngram2vec.errors import InputError
from ngram2vec.text.sources.json_records import cell_text
from ngram2vec.text.sources.reading import Block, Record, SourceFile, missing_extra
from ngram2vec.text.sources.tables import places_of, text_in, which_column

BATCH_ROWS = 2048


def read_parquet(file: SourceFile) -> Iterator[Block]:
    return file.blocks(_rows(file), "row")


def _rows(file: SourceFile) -> Iterator[Record]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise missing_extra(file.path, "parquet") from None

    def flat(table: Any) -> Any:
        """Returns the table with the fields of its structs as columns, named by their dotted paths."""
        while any(map(pyarrow.types.is_struct, table.schema.types)):
            table = table.flatten()
        return table

    with open_seekable(file.path, file.workspace.temp_dir) as stream:
        try:
            parquet = pyarrow.parquet.ParquetFile(stream)
            names = flat(parquet.schema_arrow.empty_table()).column_names
            columns = file.flags.text_columns or ["text"] * ("text" in map(str.lower, names))
            if not columns:
                batch = (
                    flat(pyarrow.Table.from_batches([next(parquet.iter_batches(20))]))
                    if parquet.metadata.num_rows
                    else None
                )
                rows = [list(map(cell_text, row.values())) for row in batch.to_pylist()] if batch else []
                raise which_column(file.path, names, rows, [])
            wanted = [names[place] for place in places_of(file.path, names, columns)]
            others = [name for name in names if file.with_columns and name not in wanted]
            number = 0
            for batch in parquet.iter_batches(BATCH_ROWS, columns=list(dict.fromkeys(wanted + others))):
                table = flat(pyarrow.Table.from_batches([batch]))
                for row in zip(*(table[name].to_pylist() for name in wanted + others), strict=True):
                    number += 1
                    text = text_in(file, [_text(file, number, cell) for cell in row[: len(wanted)]])
                    yield number, text, dict(zip(others, map(cell_text, row[len(wanted) :]), strict=True))
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise InputError(f"{file.path}: is cut off, damaged or not Parquet ({error})") from None


def _text(file: SourceFile, number: int, cell: object) -> str:
    if isinstance(cell, bytes):  # some writers do not mark their strings as such
        return cell.decode(file.workspace.encoding, file.workspace.errors)
    if not isinstance(cell, list):
        return cell_text(cell)
    if not all(isinstance(item, str) for item in cell):
        raise InputError(f"{file.path}, row {number}: its text is a nested structure; name a column of text")
    return " ".join(cell)
