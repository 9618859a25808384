"""The Parquet lake: its tables, its files, and DuckDB on top of them."""
