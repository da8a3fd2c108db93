"""The steps of the pipeline. Each file is named after its command."""
