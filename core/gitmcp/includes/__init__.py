"""What a page includes: other files, API stubs, and the schemas that a specification refers to.

`scanner` finds a page's directives when the page is parsed. Once every file has been read,
`resolver` follows them within the snapshot. No generator is run.
"""
