"""What earlier releases saved and named, mapped to what this one does."""
