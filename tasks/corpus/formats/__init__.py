"""One reader for each format. Each module's ``read`` yields entries in file order."""
