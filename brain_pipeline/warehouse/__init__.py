"""Parquet tables of the lineage, and DuckDB views over them."""
