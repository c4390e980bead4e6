"""A pretrained transformer whose token vectors the candidate headings attend to."""
