"""The place for those methods of a result that need the layers above it.

The package's root adds them to these bases, which stand apart so that this loads no numpy.
"""


class Displayed:
    """A base of all that a notebook shows as HTML."""


class FitExtensions(Displayed):
    """A base of both `Result` and `GroupedResult`."""


class ResultExtensions(FitExtensions):
    """A base of `Result`."""
