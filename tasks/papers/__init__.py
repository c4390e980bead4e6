"""What only the papers' tables need: heading groups, combinations and drift."""
