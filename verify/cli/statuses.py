"""The exit statuses that no result gives."""

BAD_INPUT, INTERNAL_ERROR, INTERRUPTED = 2, 4, 130
