"""Files, locks, compressed streams and XML records."""
