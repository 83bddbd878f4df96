"""Models that Brain runs or calls."""
