"""Any table of jobs, as CSV, JSON, Parquet or a workbook."""
