"""One reader for each format. `interface` says what a reader is, and `registry` lists them."""
