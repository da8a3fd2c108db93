"""Flags, jobs and provenance; threads and the cluster; arrays on disk, and the publishing of outputs."""
