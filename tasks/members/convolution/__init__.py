"""The convolution layer and the training loop that both kinds of network share."""

# Up to here, float32 holds every sum of products of 8-bit weights exactly.
MAX_DIMENSIONS = 1024
