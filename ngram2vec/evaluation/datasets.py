"""The published data sets: where they are, their checksums and whom to cite."""

import difflib
import os
import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from pathlib import Path

from ngram2vec.errors import InputError


@dataclass(frozen=True)
class Dataset:
    name: str
    kind: str
    citation: str
    path: str
    sha256: str
    url: str
    sections: dict[str, int] = field(default_factory=dict)

    def fetch(self) -> Path:
        """Downloads it, unless the data folder has it with the right checksum."""
        import pooch

        pooch.get_logger().setLevel("WARNING")
        target = Path(os.environ.get("NGRAM2VEC_DATA") or pooch.os_cache("ngram2vec")) / self.path
        unpack = pooch.Unzip(extract_dir=".") if target.suffix == ".zip" else None
        try:
            pooch.retrieve(self.url, self.sha256, target.name, target.parent, unpack)
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if isinstance(error, ValueError) else type(error).__name__
            raise InputError(
                f"{self.name}: cannot fetch {self.url} ({cause}); save it as {target}, or set NGRAM2VEC_DATA "
                "to a folder that has it"
            ) from None
        return target.with_suffix("") if unpack else target


@cache
def datasets() -> dict[str, Dataset]:
    table = tomllib.loads(resources.files(__package__).joinpath("datasets.toml").read_text("utf-8"))
    return {
        name: Dataset(name, **{"url": table["mirror"] + facts["path"], **facts})
        for name, facts in table["sets"].items()
    }


def dataset(name: str) -> Dataset:
    if name.lower() not in datasets():
        guesses = difflib.get_close_matches(name.lower(), datasets(), 1)
        remedy = f"did you mean {guesses[0]}?" if guesses else "`ngram2vec data` lists them"
        raise InputError(f"{name}: is neither a file nor the name of a data set; {remedy}")
    return datasets()[name.lower()]
