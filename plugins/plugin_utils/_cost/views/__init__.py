"""An analysis as terminal lines, JSON, a page, a workbook and the simulator's CSV files."""
