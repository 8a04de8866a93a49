"""What an operator can set. Each field is also the variable `LEASTWISE_<FIELD>`."""

import os
import sys

from platformdirs import user_data_dir
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from leastwise.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    host: str = "127.0.0.1"
    port: int = Field(8050, ge=1, le=65535)
    # On Windows Granian runs only one.
    workers: int = Field(1 if sys.platform == "win32" else min(os.cpu_count() or 1, 2), ge=1)
    background_processes: int = Field(2, ge=1)
    allowed_hosts: str = ""
    prefix: str = Field("/", pattern=r"^[\w/.-]*$")

    store: str = user_data_dir("leastwise", appauthor=False)
    store_quota_mb: float = Field(10_000, gt=0)
    expiry_days: float | None = Field(None, gt=0)
    cache_mb: float = Field(1000, gt=0)

    upload_timeout: float = Field(30, gt=0)
    max_file_mb: float = Field(500, gt=0)
    max_unpacked_mb: float = Field(2000, gt=0)
    max_rows: int = Field(20_000_000, ge=1)
    max_columns: int = Field(5_000, ge=1)

    owid_url: str = "https://ourworldindata.org"
    owid_timeout: float = Field(30, gt=0)
    owid_max_mb: float = Field(100, gt=0)

    @property
    def base(self) -> str:
        """The prefix, with a slash at each end."""
        return f"/{self.prefix.strip('/')}/".replace("//", "/")


def load_settings() -> Settings:
    """The settings as the environment has them now."""
    variables = {name.upper(): value for name, value in os.environ.items()}
    given = {field: value for field in Settings.model_fields if (value := variables.get(f"LEASTWISE_{field.upper()}"))}
    try:
        return Settings.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"LEASTWISE_{str(first['loc'][0]).upper()}: {first['msg']}.") from None
