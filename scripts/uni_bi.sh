#!/usr/bin/env bash
# Words with words and bigrams as their contexts. Takes CORPUS OUTPUT_DIR; the settings are in pipeline.sh.
INPUT_ORDER=1 OUTPUT_ORDER=2 exec bash "$(dirname "${BASH_SOURCE[0]}")/pipeline.sh" "$@"
