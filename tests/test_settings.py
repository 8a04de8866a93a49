"""Settings from the environment."""

import pytest

from leastwise.errors import InputError
from leastwise.settings import load_settings


def test_variables_are_read_in_any_case_and_empty_ones_are_ignored(monkeypatch):
    for name, value in {"LEASTWISE_PORT": "8123", "leastwise_store_quota_mb": "inf", "LEASTWISE_HOST": ""}.items():
        monkeypatch.setenv(name, value)
    settings = load_settings()
    assert (settings.port, settings.store_quota_mb, settings.host) == (8123, float("inf"), "127.0.0.1")


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("LEASTWISE_MAX_ROWS", "many")
    with pytest.raises(InputError, match="LEASTWISE_MAX_ROWS: Input should be a valid integer"):
        load_settings()
