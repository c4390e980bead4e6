"""One convolutional network for all headings."""
