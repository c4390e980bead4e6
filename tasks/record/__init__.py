"""The rest of a MEDLINE record: major topics, subheadings, publication types and substances."""
