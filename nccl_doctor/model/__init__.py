"""Folds what the sources saw into one picture of each job. No I/O."""
