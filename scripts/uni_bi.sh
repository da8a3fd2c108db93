#!/usr/bin/env bash
export PIPELINE_NAME=uni_bi.sh PIPELINE_ABOUT="Learns vectors of words, with words and bigrams as their contexts."
INPUT_ORDER=1 OUTPUT_ORDER=2 exec bash "$(dirname "${BASH_SOURCE[0]}")/pipeline.sh" "$@"
