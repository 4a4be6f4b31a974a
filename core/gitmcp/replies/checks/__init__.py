"""What a check of code says, to an assistant and on a terminal."""
