"""Secrets in a source: filled in from the environment for use, and hidden everywhere else."""

import os
import re
from urllib.parse import quote, unquote

from ranking_ops.errors import InputError

HIDDEN = "***"
_VARIABLE = re.compile(r"\$\{(\w+)\}")
# A password may hold any character, so it runs to the last @. A port is no password.
_PASSWORD = re.compile(r"://[^/:]*:(?!\d+/)(?P<secret>.*)@", re.DOTALL)
_TOKEN_AS_USER = re.compile(r"^(?:https?|s3)://(?P<secret>[^/:]*)@", re.IGNORECASE)
_PARAMETER = re.compile(r"[?&](?:(?P<key>[^=&?]*)=)?(?P<secret>[^&]*)")
_HARMLESS_PARAMETERS = {
    "format", "output", "raw", "download", "dl", "export", "gid", "sheet", "ref", "version",
    "versionid", "host", "port", "user", "dbname", "driver", "charset", "sslmode", "sslrootcert",
    "connect_timeout",
}  # fmt: skip


def _secrets(source: str) -> list[tuple[int, int]]:
    """Where the literal secrets are, from left to right."""
    if "://" not in source:
        return []
    login = _PASSWORD.search(source) or _TOKEN_AS_USER.search(source)
    found = [login] if login else []
    for parameter in _PARAMETER.finditer(source, login.end() if login else 0):
        if (parameter["key"] or "").lower() not in _HARMLESS_PARAMETERS:
            found.append(parameter)
    return [match.span("secret") for match in found if _VARIABLE.sub("", match["secret"])]


def redacted(source: str) -> str:
    """The source with each literal password or token as `***`. `${NAME}` stays as written."""
    for start, end in reversed(_secrets(source)):
        source = source[:start] + HIDDEN + source[end:]
    return source


def expanded(source: str) -> str:
    """The source with each `${NAME}` filled in. The result must never be shown or stored."""
    if any(source[start:end] == HIDDEN for start, end in _secrets(source)):
        raise InputError(
            f"The secret in {redacted(source)!r} was not saved. Put it in an environment variable, "
            f"and write ${{NAME}} in place of {HIDDEN}."
        )
    password = _PASSWORD.search(source)

    def value(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise InputError(f"`source` needs the environment variable {variable[1]}. Set it.")
        text = os.environ[variable[1]]
        return quote(text, safe="") if password and variable.end() < password.end() else text

    return _VARIABLE.sub(value, source)


def scrubbed(message: str, source: str) -> str:
    """Another library's message, without anything secret that the source stands for."""
    location = expanded(source)
    secrets = [location[start:end] for start, end in _secrets(location)]
    secrets += [os.environ[name] for name in _VARIABLE.findall(source)]
    # A driver that splits a password at one of these marks quotes the pieces.
    secrets += [part for s in secrets for part in re.split("[@:/?#]", s) if len(part) > 3]
    secrets += [os.environ.get(name, "") for name in ("PGPASSWORD", "AWS_ACCESS_KEY_ID")]
    forms = {form for s in secrets if s for form in (s, unquote(s), quote(s, safe=""))}
    for form in sorted(forms, key=len, reverse=True):
        message = message.replace(form, HIDDEN)
    return message
