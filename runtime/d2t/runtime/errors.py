"""The errors that users can mend."""


class D2TError(ValueError):
    """Bad input or a bad set-up. The message says what is wrong, where, and what to do."""


class RecordError(D2TError):
    """One record or request is bad, and the others can go on."""
