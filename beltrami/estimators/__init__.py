"""Arrays in, arrays out. Nothing here may import the exact geometry that it is tested against."""
