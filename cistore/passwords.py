"""Passwords and tokens in what people pass where a file or a name belongs."""

import os
import re

# A path has one slash where the address had two.
_IN_AN_ADDRESS = re.compile(r"([a-z][a-z0-9+.-]+:[/\\]+[^/:\s]*:).*@", re.IGNORECASE)
_AS_A_PARAMETER = re.compile(
    r"((?:password|[;?&](?:pwd|token|secret))\s*=\s*)(?:'(?:\\.|[^'])*'?|\\?\".*\"|\S+)",
    re.IGNORECASE,
)
_CONNECTION = re.compile(
    r"\s*[\"']?(?:[a-z][a-z0-9+:.-]+://|(?:postgres[\w+]*|sc):[/\\]|[a-z][\w+.-]+:[/\\][^/\\]*:.*@"
    r"|(?:.*[\s;])?(?:host|hostaddr|server|dbname|user|password)\s*=.*[\s;]\w+\s*=)",
    re.IGNORECASE,
)


def without_passwords(text: str) -> str:
    """The text with *** in place of any password or token in an address or a setting."""
    return _AS_A_PARAMETER.sub(r"\1***", _IN_AN_ADDRESS.sub(r"\1***@", text))


def is_connection_string(text: str) -> bool:
    """Whether it is a server's address, or settings such as `host=db user=me`."""
    return bool(_CONNECTION.match(text)) and not os.access(text, os.F_OK)
