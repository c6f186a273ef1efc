"""The warehouses that DuckDB queries: a DuckDB file, a folder of data files, and uploads."""
