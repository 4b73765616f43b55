"""The `STOPWISE_*` environment variables."""

from pathlib import Path

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STOPWISE_", env_ignore_empty=True)

    data_dir: Path = Path("stopwise-data")
    database_url: SecretStr | None = None
    """Default: SQLite in the data folder."""
    broker_url: SecretStr | None = None
    """Default: none, and `serve` runs its own worker."""
    token: SecretStr | None = None
    """The admin token. Default: one made at first start and kept in the data folder."""
    max_upload_bytes: int = 2 * 2**30
    allowed_hosts: str = ""
    """Host names to answer to, separated by commas. Default: local names on a loopback bind, else any."""
    cors_origins: str = ""
    """Web origins that may call the API, separated by commas. Default: none."""

    @property
    def database(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.data_dir.resolve() / 'stopwise.db'}"
