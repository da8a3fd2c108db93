"""Arrays on disk, scratch folders, and the publishing of outputs."""
