"""Prior Labeled LDA."""
