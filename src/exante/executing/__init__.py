"""Where a study's units of work are executed: on this machine, or on a Dask cluster."""
