"""The report: one HTML file that holds its data, style and scripts."""
