"""The records that everything else shares. Read-only, typed and serialisable; None means "not known"."""
