"""What the results of studies and of theory share: their captions, tables and files."""
