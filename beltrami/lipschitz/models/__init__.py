"""The classes of functions that primal steps can search."""
