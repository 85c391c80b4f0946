"""Steps 5 and 6: the table from URL to page, the templates that fill it, and the output folder."""
