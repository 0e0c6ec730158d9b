"""Derivatives from a least-squares polynomial on each neighbourhood."""
