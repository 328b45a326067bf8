"""The certificate behind an outcome, as docs/certificates.md presents it."""

from verify.certificates.outcomes import certificate_of

__all__ = ["certificate_of"]
