"""The [web] section."""

import ipaddress

from pydantic import Field

from fielddaemon.station.config.section import Host, Section


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class WebSettings(Section):
    host: Host = "127.0.0.1"
    port: int = Field(default=8000, ge=1, le=65535)
    always_token: bool = False  # for loopback too, as behind a proxy

    @property
    def needs_token(self) -> bool:
        return self.always_token or not is_loopback(self.host)
