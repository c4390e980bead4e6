"""One convolution, shared by an output for each of the commonest headings."""
