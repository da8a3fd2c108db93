"""One call of a stage: its files, which are checked before the work, and how its outputs were made."""

import functools
import importlib.util
import logging
import os
from pathlib import Path
from typing import Any

from ngram2vec.data.corpus import Corpus
from ngram2vec.data.outputs import Output, format_suffix, is_native, read_meta, staging
from ngram2vec.data.provenance import (
    Provenance,
    describe_input,
    has_stream,
    input_entries,
    is_whole,
    learning_curve,
    provenance_in,
    recipe,
)
from ngram2vec.data.scratch import sweep
from ngram2vec.data.text import STANDARD_INPUT
from ngram2vec.data.vocabulary import Vocabulary, read_vocabulary
from ngram2vec.data.workspace import Workspace
from ngram2vec.errors import InputError, UsageError
from ngram2vec.stages.flags import Flag, Location
from ngram2vec.stages.options import OPTIONS

log = logging.getLogger(__name__)


class Job:
    """One call of a stage. `given` names the options that came from the caller, not from a preset or a
    default. What a stage puts into `statistics` goes into its native outputs."""

    def __init__(
        self,
        command: str,
        flags: dict[str, Flag],
        options: dict[str, Any],
        given: set[str],
        workspace: Workspace,
    ) -> None:
        self.command, self.flags, self.options, self.given = command, flags, options, given
        self.workspace = workspace
        self.statistics: dict[str, Any] = {}
        self.inputs: list[Path] = []
        self.outputs: list[Output] = []
        for paths in self._paths("Read").values():
            for path in paths:
                self.input(path)

    def _paths(self, role: str) -> dict[str, list[Path]]:
        named = {name: value for name, value in self.options.items() if self.flags[name].role == role}
        return {name: value if self.flags[name].repeats else [value] for name, value in named.items()}

    @functools.cached_property
    def _earlier(self) -> dict[str, Provenance | None]:
        """How each output that is there already was made."""
        return {name: provenance_in(read_meta(path)) for name, (path,) in self._paths("Written").items()}

    @functools.cached_property
    def _origin(self) -> Provenance:
        entries = [entry for earlier in self._earlier.values() if earlier for entry in input_entries(earlier)]
        known = {str(entry["stamp"]): entry["fingerprint"] for entry in entries}
        options = {
            name: value
            for name, value in self.options.items()
            if OPTIONS[name].changes_result and not self.flags[name].role
        }
        return {
            "command": self.command,
            "options": options | {"encoding": self.workspace.encoding, "errors": self.workspace.errors},
            "inputs": {
                name: [describe_input(path, known) for path in paths]
                for name, paths in self._paths("Read").items()
            },
        }

    def provenance(self, output_flag: str) -> Provenance:
        return self._origin | {"output": output_flag}

    def reads_a_stream(self) -> bool:
        return has_stream(self._origin)

    def is_current(self) -> bool:
        """Whether all outputs are there, whole, and made from these inputs and options."""
        outputs = {name: path for name, (path,) in self._paths("Written").items()}
        if not all(map(is_native, outputs.values())) or self.reads_a_stream():
            log.warning("--reuse needs inputs that are files and outputs that are *.n2v; running the stage")
            return False
        for path in outputs.values():
            sweep(path.resolve().parent)
        return bool(outputs) and all(
            earlier
            and recipe(earlier) == recipe(self.provenance(name))
            and is_whole(outputs[name])
            and self._has_records(outputs[name])
            for name, earlier in self._earlier.items()
        )

    def _has_records(self, output: Path) -> bool:
        """The scores and snapshots that a trainer is asked for, though they do not change its vectors."""
        curve, options = learning_curve(read_meta(output).get("statistics")), self.options
        scored = {name.rpartition(" ")[0] for point in curve for name in point}
        folder = options.get("checkpoint_dir")
        if folder and "snapshots" in options and not any(folder.glob("snapshot-*")):
            return False
        return scored >= set(options.get("test_file", ()))

    def input(self, path: Path) -> Path:
        if path != STANDARD_INPUT:
            self.inputs.append(require_readable(path).resolve())
            for output in self.outputs:
                _check_apart(output.path, self.inputs[-1])
        return path

    def output(self, location: Location, *, may_be_npy: bool = False) -> Output:
        """Call it before any long work: it fails at once if the path cannot be written."""
        path = Path(location)
        if path == STANDARD_INPUT:
            raise UsageError("an output must be a file, so that it can appear whole; - is only for input")
        if format_suffix(path) == ".npy" and not may_be_npy:
            raise UsageError(f"{path}: *.npy cannot hold tokens; *.n2v is a folder that has both")
        for taken in [*self.inputs, *(output.path.resolve() for output in self.outputs)]:
            _check_apart(path, taken)
        if not self.outputs and "temp_dir" not in self.options:
            # The system's folder is often small, or held in memory.
            self.workspace.temp_dir = path.resolve().parent
        staged = self.workspace.enter_context(staging(path))
        flag = next((name for name, paths in self._paths("Written").items() if paths == [path]), "")
        self.outputs.append(
            Output(path, staged, self.provenance(flag) if is_native(path) else {}, self.statistics)
        )
        return self.outputs[-1]

    def optional_output(self, location: Location | None) -> Output | None:
        return None if location is None else self.output(location)

    def corpus(self) -> Corpus:
        return Corpus.of(self.options["corpus_file"])

    def join_cluster(self) -> None:
        """With --scheduler, tasks run on its workers from here on. Call it once the outputs are named."""
        if not (address := self.options.get("scheduler")):
            return
        if not importlib.util.find_spec("distributed"):
            raise InputError("--scheduler needs Dask; install the package's `dask` extra")
        from ngram2vec.data.cluster import Cluster

        workspace, read = self.workspace, self._paths("Read")
        workspace.cluster = workspace.enter_context(Cluster(address, workspace.folder))
        workspace.is_shared = True
        large = [path for name in ("corpus_file", "counts_file", "ppmi_file") for path in read.get(name, ())]
        workspace.cluster.connect([path for path in large if path != STANDARD_INPUT])

    def vocabulary(self, location: Location | None) -> Vocabulary | None:
        return None if location is None else read_vocabulary(Path(location), self.workspace)

    def refuse(self, names: list[str], condition: str) -> None:
        """These options do nothing, so they may not be given a value of their own."""
        for name in names:
            if name in self.given and self.options[name] != self.flags[name].default:
                raise UsageError(f"--{name} does nothing without {condition}")


def _check_apart(output: Path, taken: Path) -> None:
    final = output.resolve()
    if final.is_relative_to(taken) or (taken.is_relative_to(final) and is_native(output)):
        raise InputError(f"{output}: would overwrite an input or another output; name another file")


def require_readable(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{path}: no such file; check the name, and that the stage before succeeded")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path}: cannot be read; check its permissions")
    return path
