"""Python, notebook and shell source, turned into facts. Nothing here imports or runs a script."""
