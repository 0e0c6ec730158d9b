"""Sums of the heat kernel exp(-r²/4t) over a cloud, to a stated precision and without its matrix."""
