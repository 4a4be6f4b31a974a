"""One reader for each format of lock file. Each yields the dependencies that a file states."""
