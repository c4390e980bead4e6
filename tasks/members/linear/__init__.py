"""Per-heading SVMs and the MetaLabeler."""
