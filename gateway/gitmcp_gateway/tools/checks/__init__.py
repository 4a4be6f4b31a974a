"""Checking code against the version in use, for a snippet and for a comparison."""
