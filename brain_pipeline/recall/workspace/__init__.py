"""The working set: which files of a memory go into a sandbox, and putting them there."""
