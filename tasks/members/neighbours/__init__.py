"""Headings of the most similar training citations."""
