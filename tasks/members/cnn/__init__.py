"""A convolutional network for each of a few headings."""
