"""The names of the models' own quantities, as sentences, buttons and headings have them."""

_WORDS = {
    "doubling_time": "doubling time",
    "half_life": "half-life",
    "initial_slope": "initial slope",
    "mean_life": "mean lifetime",
    "start_y": "starting y",
}


def in_words(name: str, first: bool = False) -> str:
    """Return a quantity's name in words, with a capital if it comes `first`. A symbol stays as it is."""
    words = _WORDS.get(name, name)
    return words.capitalize() if first and words != name else words
