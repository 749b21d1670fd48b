"""The live all_reduce and its experiments."""
