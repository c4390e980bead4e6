"""MeSH names and entry terms found in the text."""
