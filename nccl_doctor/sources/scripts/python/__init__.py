"""An abstract interpreter for Python."""
