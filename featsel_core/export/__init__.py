"""The exports: report, workbook, reduced data, script and settings file."""
