"""Watches a job as it runs, or looks at one that is running already."""
