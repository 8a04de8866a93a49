"""Tables for other programs. Each is read from the HTML that shows it, so a copy says what the reader saw."""
