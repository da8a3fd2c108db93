"""From text to statistics: vocabularies, pairs and counts."""
