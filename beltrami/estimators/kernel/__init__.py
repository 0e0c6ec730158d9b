"""Laplacians that average differences under the heat kernel."""
