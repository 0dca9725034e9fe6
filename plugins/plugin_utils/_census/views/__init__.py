"""The census in a terminal, on a page and in a workbook."""
