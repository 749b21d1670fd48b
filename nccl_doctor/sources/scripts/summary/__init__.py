"""Turns what the interpreters noted into facts, by trying it on sample ranks."""
