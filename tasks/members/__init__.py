"""The member contract, the registry, and the built-in members."""
