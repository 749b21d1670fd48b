"""Everything that reads or measures: each source records what it saw, in its own terms."""
