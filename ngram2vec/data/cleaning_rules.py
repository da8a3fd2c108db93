"""How raw text becomes tokens. A model carries these, so that it treats a query as it did its corpus."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CleaningRules:
    tokenized: bool = False  # then text is only split at its blanks
    keep_case: bool = False
    characters: bool = False
    segment: bool = False

    @property
    def lowers(self) -> bool:
        return not (self.keep_case or self.tokenized)
