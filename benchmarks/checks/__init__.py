"""How right and how fast `check_code` and `gitmcp check` are."""
