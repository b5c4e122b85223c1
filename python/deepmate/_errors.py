"""The package's exceptions."""


class Error(Exception):
    """A failure of deepmate."""


class BadInputError(Error, ValueError):
    """A position, a move, an option or a file's content is not valid."""


class ProofError(Error, ValueError):
    """The checker refuses a proof."""


# Tracebacks name them as users import them.
Error.__module__ = BadInputError.__module__ = ProofError.__module__ = "deepmate"
