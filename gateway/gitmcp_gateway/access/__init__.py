"""Who is calling, and what they may do. Everything is denied unless `guard` lets it in."""
