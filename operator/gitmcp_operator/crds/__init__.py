"""The CustomResourceDefinitions and the field reference.

Both are generated from the resource models, so change those and run `make generate`.
"""
