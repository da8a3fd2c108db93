#!/usr/bin/env bash
export PIPELINE_NAME=bi_bi.sh PIPELINE_ABOUT="Learns vectors of words and bigrams, with both as their contexts."
INPUT_ORDER=2 OUTPUT_ORDER=2 exec bash "$(dirname "${BASH_SOURCE[0]}")/pipeline.sh" "$@"
