"""The published data sets: where they are, their checksums and whom to cite."""

import difflib
import hashlib
import os
import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from pathlib import Path
from urllib.parse import quote

from ngram2vec.core.compression import open_input
from ngram2vec.errors import InputError


@dataclass(frozen=True)
class Dataset:
    """A set of several files has a folder as its `path`, and their checksums in `files`."""

    name: str
    kind: str
    citation: str
    path: str
    sha256: str
    url: str
    sections: dict[str, int] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)

    def fetch(self) -> Path:
        """Downloads it, unless the data folder has it with the right checksum."""
        import pooch

        target = Path(os.environ.get("NGRAM2VEC_DATA") or pooch.os_cache("ngram2vec")) / self.path
        if not self.files:
            return self._fetch_file(self.url, self.sha256, target)
        for name, sha256 in self.files.items():
            self._fetch_file(f"{self.url}/{quote(name)}", sha256, target / name)
        return target

    def _fetch_file(self, url: str, sha256: str, target: Path) -> Path:
        import pooch

        packed = target.with_name(f"{target.name}.xz")
        if packed.is_file() and not target.exists():
            with open_input(packed) as file:
                if hashlib.sha256(file.read()).hexdigest() == sha256:
                    return packed
        pooch.get_logger().setLevel("WARNING")
        unpack = pooch.Unzip(extract_dir=".") if target.suffix == ".zip" else None
        try:
            pooch.retrieve(url, sha256, target.name, target.parent, unpack)
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if "hash of downloaded file" in str(error) else str(error)[-200:]
            raise InputError(
                f"{self.name}: cannot fetch {url} ({cause}); save it as {target}, or set NGRAM2VEC_DATA "
                "to a folder that has it"
            ) from None
        return target.with_suffix("") if unpack else target


@cache
def datasets() -> dict[str, Dataset]:
    table = tomllib.loads(resources.files(__package__).joinpath("datasets.toml").read_text("utf-8"))
    found = {}
    for name, facts in table["sets"].items():
        folder, source = next(
            (item for item in table["sources"].items() if facts["path"].startswith(item[0])), ("", "")
        )
        defaults = {"url": source + facts["path"].removeprefix(folder), "sha256": ""}
        found[name] = Dataset(name, **(defaults | facts))
    return found


def dataset(name: str) -> Dataset:
    if name.lower() not in datasets():
        guesses = difflib.get_close_matches(name.lower(), datasets(), 1)
        remedy = f"did you mean {guesses[0]}?" if guesses else "`ngram2vec data` lists them"
        raise InputError(f"{name}: is neither a file nor the name of a data set; {remedy}")
    return datasets()[name.lower()]
