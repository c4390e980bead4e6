"""Runs a trained member over a split."""
