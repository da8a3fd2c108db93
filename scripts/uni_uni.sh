#!/usr/bin/env bash
export PIPELINE_NAME=uni_uni.sh PIPELINE_ABOUT="Learns vectors of words, with words as their contexts."
INPUT_ORDER=1 OUTPUT_ORDER=1 exec bash "$(dirname "${BASH_SOURCE[0]}")/pipeline.sh" "$@"
