"""Models of the library calls that matter: what each does to variables, devices, groups and child processes."""
