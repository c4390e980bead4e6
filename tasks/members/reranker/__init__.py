"""A probability for each candidate heading, from every member's evidence."""
