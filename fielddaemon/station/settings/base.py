"""What every section of station.toml is built from."""

import ipaddress
import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from fielddaemon.station.settings.file import resolve_path
from fielddaemon_models.runtime.names import is_built_in


class Section(BaseModel):
    """Unknown keys are errors, and no value is converted: `true` is not a port."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


def _from_the_file(written: object, info: ValidationInfo) -> Path:
    return written if isinstance(written, Path) else resolve_path(written, info.context or Path())


def _built_in_first(written: object, info: ValidationInfo) -> Path:
    """`starter` is no file beside station.toml, so it stays as it is written."""
    return Path(written) if isinstance(written, str) and is_built_in(written) else _from_the_file(written, info)


def _credential_first(written: object, info: ValidationInfo) -> Path:
    """Under systemd, the credential of that name. So one station.toml serves the service and a run by hand."""
    path, credentials = _from_the_file(written, info), os.environ.get("CREDENTIALS_DIRECTORY")
    return given if credentials and (given := Path(credentials, path.name)).exists() else path


def _bare_host(host: str) -> str:
    if host.split() != [host] or "/" in host or host.count(":") == 1:
        raise ValueError("write only a name or an address, and give the port as its own setting")
    try:
        host.encode("idna")
    except UnicodeError as error:
        raise ValueError("write a valid name or address") from error
    return host


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


ConfigPath = Annotated[Path, BeforeValidator(_from_the_file)]
ModelPath = Annotated[Path, BeforeValidator(_built_in_first)]
SecretPath = Annotated[Path, BeforeValidator(_credential_first)]
Host = Annotated[str, AfterValidator(_bare_host)]
Port = Annotated[int, Field(ge=1, le=65535)]
