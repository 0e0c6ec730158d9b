"""Point-cloud and table files."""
