"""The API model's claims of removal, judged by each language's own tools."""
