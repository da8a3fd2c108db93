"""What a job runs on: threads, the Dask cluster, memory and cores."""
