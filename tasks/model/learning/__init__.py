"""A layer over a saved model that learns from corrected citations, without the corpus."""
