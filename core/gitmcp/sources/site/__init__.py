"""Documentation sites, crawled within one folder of one host.

A site has one version, a hash of its content. No JavaScript is run.
"""
