"""What is so on this machine. Collectors reach it only through `system.System`."""
