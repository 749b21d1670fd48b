"""`probe`: which experiments run, in which order, on one host or across many."""
