"""Results as plain data, and in files."""
