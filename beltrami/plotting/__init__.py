"""Arrays in, axes out."""
