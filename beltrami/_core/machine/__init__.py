"""Compiled loops, and the cores, memory and time that they take."""
