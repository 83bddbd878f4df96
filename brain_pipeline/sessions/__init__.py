"""The evidence: sessions and turns, how they are read, redacted and stored."""
