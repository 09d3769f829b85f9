"""Arrays, frames, categories, streams and Dask, turned into the core's table."""
