import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leastwise.report.numbers import show, show_equation, show_interval, show_numbers, show_share, show_with_error


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (1.85932397, 0.0123, "1.859 ± 0.012"),
        (-0.22, 0.0996, "−0.22 ± 0.10"),
        (123456.7, 2345, "123500 ± 2300"),
        (8.5989e-6, 3.14e-7, "(8.60 ± 0.31)×10⁻⁶"),
        (-0.001, 5, "0.0 ± 5.0"),
        (2.0000000000000004, 3e-16, "2"),
        (0.25714285, None, "0.257143"),
    ],
)
def test_a_value_has_the_digits_that_its_error_supports(value, error, text):
    assert show_with_error(value, error) == text


@given(st.floats(-1e9, 1e9), st.floats(1e-3, 1e9), st.integers(-200, 200))
def test_what_is_shown_is_within_a_twentieth_of_the_error(value, error, power):
    value, error = value * 10.0**power, error * 10.0**power
    text = show_with_error(value, error).translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--"))
    shown, spread, exponent = re.fullmatch(r"\(?(\S+) ± ([\d.]+)(?:\)×10(\S+))?", text).groups("0")
    assert float(f"{shown}e{exponent}") == pytest.approx(value, abs=error * 0.051, rel=0)
    assert float(f"{spread}e{exponent}") == pytest.approx(error, rel=0.051, abs=0)


def test_an_error_ends_at_the_place_of_a_value_that_needs_a_digit_or_two_more():
    shown = [show_with_error(1.608471548, 0.013636, digits) for digits in (0, 5, 6, 9)]
    assert shown == ["1.608 ± 0.014", "1.6085 ± 0.0136", "1.60847 ± 0.01364", "1.60847155 ± 0.014"]


def test_plain_numbers():
    assert [show(value) for value in (0.19670005, -15000.4, 8091734933, None)] == [
        "0.1967",
        "−15,000",
        "8.092×10⁹",
        "–",
    ]
    assert show_share(0.99999374) == "0.9999937"
    assert show_equation("y = -1.2e-05*(x - 2005)^2 + x^2.5") == "y = −1.2e-05·(x − 2005)² + x^2.5"


@pytest.mark.parametrize(
    ("low", "high", "error", "text"),
    [
        (1.234, 5.678, 1.1, "1.2 to 5.7"),
        (3.1e-25, 0.015317274725759, 8e-14, "3.1×10⁻²⁵ to 0.01532"),
        (1.2e-9, 1.14e-7, 1e-8, "1.2×10⁻⁹ to 1.14×10⁻⁷"),
        (None, 2.0, None, "−∞ to 2"),
    ],
)
def test_each_end_of_a_lopsided_interval_can_be_read(low, high, error, text):
    assert show_interval(low, high, error) == text


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("moves a from 1.768e+09 to -5e-07 or -3.", "moves a from 1.768×10⁹ to −5×10⁻⁷ or −3."),
        ("wells 1e5, 2E-10, B1e-05 and 2024-03-15", "wells 1e5, 2E-10, B1e-05 and 2024-03-15"),
    ],
)
def test_a_sentence_has_its_exponents_typeset_and_its_names_left_alone(written, shown):
    assert show_numbers(written) == shown
