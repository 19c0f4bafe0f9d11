"""Sections of text, tables and figures, which the report and the page share."""
