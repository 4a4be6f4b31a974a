"""The API model: what a library offers under each public path, read without running it.

`readers` turn each file into symbols, `linking` ties the files of a snapshot together, and
`resolver` follows re-exports and inheritance through what they stored.
"""
