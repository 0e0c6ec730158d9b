"""The catalogue of manifolds, and the ways to make new ones from them."""
