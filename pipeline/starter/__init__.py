"""The model that comes with the package, in ``model``, and the command that rebuilds it."""
