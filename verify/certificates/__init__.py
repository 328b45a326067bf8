"""The writers of certificates. verify/checker.py checks them, with the standard library alone."""
