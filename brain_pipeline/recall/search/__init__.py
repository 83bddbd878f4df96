"""Search over turns, summaries and pages: `index` writes, `searcher` reads."""
