"""The per-heading baselines of the CNN paper."""
