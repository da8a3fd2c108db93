"""From a corpus to its statistics: vocabularies, contexts, pairs and counts."""
