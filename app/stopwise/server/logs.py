"""A line for each record on standard error, with secrets masked. Add fields with `extra={"fields": ...}`."""

import asyncio
import json
import logging
import re
import sys
from datetime import UTC, datetime
from typing import Any

from stopwise.server.settings import Settings


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Lines(settings))
    # A stop cancels the streams and waits that are still open, which is no fault.
    handler.addFilter(lambda record: not (record.exc_info and record.exc_info[0] is asyncio.CancelledError))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("stopwise", "stopwise_workers"):
        logging.getLogger(package).setLevel(logging.INFO)


class Lines(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._as_text = settings.log_format == "text" or (not settings.log_format and sys.stderr.isatty())
        known = (rf"(?<!\w){re.escape(secret)}(?!\w)" for secret in settings.secrets)
        self._secret = re.compile("|".join([r"sw_[\w-]{43}", *known]))

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = self._masked(record.getMessage())
        fields = {name: self._masked(value) for name, value in getattr(record, "fields", {}).items()}
        trace = {"trace": self._masked(self.formatException(record.exc_info))} if record.exc_info else {}
        if self._as_text:
            pairs = (f"{name}={value!r}" for name, value in fields.items())
            return "\n".join([" ".join([time, record.levelname, message, *pairs]), *trace.values()])
        source = {"level": record.levelname.lower(), "logger": record.name, "pid": record.process}
        return json.dumps({"time": time, **source, "message": message, **fields, **trace})

    def _masked(self, value: Any) -> Any:
        return self._secret.sub("***", value) if isinstance(value, str) else value
