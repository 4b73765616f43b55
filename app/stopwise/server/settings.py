"""The `STOPWISE_*` environment variables."""

import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qsl, quote, unquote

from pydantic import NonNegativeInt, PositiveInt, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from stopwise.contract.base import describe
from stopwise.errors import InvalidInput

_PREFIX = "STOPWISE_"
_FORMS = {
    "database_url": (
        r"postgres(ql)?(\+\w+)?://([^@/]*@)?([^@/:]*|\[[^@/]+\])(:\d{1,5})?([/?].*)?|sqlite:///(?!:memory:).+",
        "postgresql://USER:PASSWORD@HOST:PORT/NAME or sqlite:///PATH, with the password percent-encoded",
    ),
    "broker_url": (
        r"rediss?://([^@/#?]*@)?([^@/:]+|\[[^@/]+\])(:\d{1,5})?(/\d*)?(\?.*)?",
        "redis://:PASSWORD@HOST:PORT/NUMBER, with the password percent-encoded",
    ),
    "blob_url": (r"s3://[a-z0-9._-]+(/.*)?", "s3://BUCKET/PREFIX"),
    "token": (r"[!-~]+", "printable ASCII characters with no spaces"),
}
_VERIFICATIONS = ("required", "optional", "none", "CERT_REQUIRED", "CERT_OPTIONAL", "CERT_NONE")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Path("stopwise-data")
    database_url: SecretStr | None = None
    """Default: SQLite in the data folder."""
    broker_url: SecretStr | None = None
    """Default: none, and `serve` runs its own worker."""
    blob_url: SecretStr | None = None
    """An S3-compatible bucket, reached as the `AWS_*` variables say. Default: the data folder."""
    token: SecretStr | None = None
    """The admin token. Default: one made at first start and kept in the data folder."""
    max_upload_bytes: PositiveInt = 2 * 2**30
    cache_bytes: NonNegativeInt = 20 * 2**30
    """The size to which the data folder's cache is pruned."""
    allowed_hosts: str = ""
    """Host names to answer to, separated by commas. Default: local names on a loopback bind, else any."""
    cors_origins: str = ""
    """Web origins that may call the API, separated by commas. Default: none."""
    log_format: Literal["json", "text"] | None = None
    """Default: text on a terminal, else JSON."""
    log_requests: bool = False
    """Log every request, not only those that fail with 5xx."""

    @classmethod
    def load(cls, data_dir: Path | None = None) -> "Settings":
        """From the environment, with any fault as one line that quotes no value."""
        _refuse_misspelling()
        try:
            return cls(data_dir=data_dir) if data_dir else cls()
        except ValidationError as error:
            named = [fault | {"loc": [f"{_PREFIX}{fault['loc'][0]}".upper()]} for fault in error.errors()]
            raise InvalidInput("bad_setting", describe(named)) from None

    @property
    def database(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{quote(str(self.data_dir.resolve() / 'stopwise.db'))}"

    @property
    def secrets(self) -> list[str]:
        """What must never reach a log."""
        urls = " ".join(url.get_secret_value() for url in (self.database_url, self.broker_url) if url)
        passwords = re.findall(r"://[^:@/]*:([^@]+)@", urls) + re.findall(r"password=([^&\s]+)", urls)
        return [
            *passwords,
            *map(unquote, passwords),
            *([self.token.get_secret_value()] if self.token else []),
        ]

    @field_validator(*_FORMS)
    @classmethod
    def _check_form(cls, given: SecretStr | None, field: ValidationInfo) -> SecretStr | None:
        if given is None:
            return None
        pattern, form = _FORMS[str(field.field_name)]
        value = given.get_secret_value().strip()
        if not re.fullmatch(pattern, value):
            raise ValueError(f"Write it as {form}")
        return SecretStr(value)

    @field_validator("broker_url")
    @classmethod
    def _check_verification(cls, url: SecretStr | None) -> SecretStr | None:
        """Kombu takes a word that it does not know for "none"."""
        for name, word in parse_qsl(url.get_secret_value().partition("?")[2] if url else ""):
            if name == "ssl_cert_reqs" and word not in _VERIFICATIONS:
                raise ValueError("Write ssl_cert_reqs as required, optional or none")
        return url


def _refuse_misspelling() -> None:
    """A misspelt database would silently mean SQLite. Other names pass, as Kubernetes sets some."""
    for name in os.environ:
        field = name.removeprefix(_PREFIX).lower()
        if name.startswith(_PREFIX) and field not in Settings.model_fields:
            for meant in get_close_matches(field, Settings.model_fields, 1, 0.8):
                raise InvalidInput("bad_setting", f"{name} is not a setting. Use {_PREFIX}{meant.upper()}.")
