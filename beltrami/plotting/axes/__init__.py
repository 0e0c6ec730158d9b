"""What is drawn on one pair of Matplotlib axes: the curves, the legend, the ticks and their style."""
