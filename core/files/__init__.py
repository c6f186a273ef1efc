"""Reads CSV, TSV, Excel and Parquet files into typed tables, for folders and uploads."""
