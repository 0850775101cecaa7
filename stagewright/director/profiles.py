"""Profiles bind a name to a server and its key. Workflows hold only the name. docs/llm.md describes the file."""

import contextlib
import ipaddress
import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from ..errors import StagewrightError
from .builtin import BUILT_IN

FOLDER, FILE = "stagewright", "llm.json"  # among ComfyUI's system user directories, which it does not serve

PRESETS: dict[str, dict[str, Any]] = {
    "ollama": {"url": "http://127.0.0.1:11434", "dialect": "ollama"},
    "lmstudio": {"url": "http://127.0.0.1:1234/v1"},
    "llamacpp": {"url": "http://127.0.0.1:8080/v1", "model": "default"},
    "openai": {
        "url": "https://api.openai.com/v1",
        "key_variable": "OPENAI_API_KEY",
        "token_field": "max_completion_tokens",
        "sampling": False,
    },
    "openrouter": {"url": "https://openrouter.ai/api/v1", "key_variable": "OPENROUTER_API_KEY"},
    "gemini": {
        "url": "https://generativelanguage.googleapis.com/v1beta/openai",
        "key_variable": "GEMINI_API_KEY",
        "sampling": False,
    },
    "anthropic": {"url": "https://api.anthropic.com/v1", "key_variable": "ANTHROPIC_API_KEY", "sampling": False},
}


class Profile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, hide_input_in_errors=True)

    url: str
    dialect: Literal["openai", "ollama"] = "openai"
    model: str = ""
    key: SecretStr = SecretStr("")
    key_variable: Annotated[str, Field(repr=False)] = ""  # people paste the key itself here
    key_over_http: bool = False
    max_tokens: Annotated[int, Field(ge=1)] = 4096
    token_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    sampling: bool = True  # whether the server takes a temperature and a seed
    timeout: Annotated[float, Field(gt=0)] = 600  # seconds for a reply, which may include loading the model

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            is_plain = parts.hostname and parts.port != 0 and not (parts.query or parts.fragment or "@" in parts.netloc)
        except ValueError:
            is_plain = False
        if not is_plain or parts.scheme not in ("http", "https") or not url.isprintable():
            raise ValueError("write it as http://host:port/v1 or https://host/v1, with no password or query")
        return url.rstrip("/").removesuffix("/chat/completions").removesuffix("/api/chat")

    @property
    def is_loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        with contextlib.suppress(ValueError):
            return ipaddress.ip_address(host).is_loopback
        return host == "localhost"

    def secret(self, name: str) -> str:
        """The key, looked up now. `name` is the profile's, for messages."""
        key = (self.key.get_secret_value() or os.environ.get(self.key_variable, "")).strip()
        if self.key_variable and not key:
            variable = PRESETS.get(name, {}).get("key_variable")
            which = variable if variable == self.key_variable else "the variable that its key_variable names"
            raise StagewrightError(f'llm {name!r} has no key. Set {which}, or put "key" in its profile in {FILE}.')
        if not (key.isascii() and key.isprintable()):
            raise StagewrightError(f"llm {name!r} has a key with a line break or an odd character. Paste it again.")
        if key and self.url.lower().startswith("http:") and not (self.is_loopback or self.key_over_http):
            raise StagewrightError(
                f'llm {name!r} would send its key unencrypted. Use https, or set "key_over_http": true in {FILE}.'
            )
        return key


def default_path() -> Path:
    """For the command line: the file of the ComfyUI that the pack sits in, or else one in the user's home."""
    if path := os.environ.get("STAGEWRIGHT_PROFILES"):
        return Path(path)
    packs = Path(__file__).absolute().parents[3]
    if packs.name == "custom_nodes":
        return packs.parent / "user" / f"__{FOLDER}" / FILE
    return Path.home() / ".config" / FOLDER / FILE


def llm_names(path: Path) -> list[str]:
    """What `llm` may be. A broken file is reported when a profile is used, and does not stop the pack from loading."""
    try:
        own = _read(path)
    except StagewrightError:
        own = {}
    return list(dict.fromkeys([*BUILT_IN, *own, *PRESETS]))


def find_profile(name: str, path: Path) -> Profile:
    own = _read(path)
    if name not in own and name not in PRESETS:
        raise StagewrightError(
            f"llm is {name!r:.80}, which is not set up here. Choose one of {', '.join(llm_names(path))}, or add a "
            f"profile of that name to {path}."
        )
    fields, preset = own.get(name, {}), dict(PRESETS.get(name, {}))
    if "url" in fields:  # a preset's variable goes only to that preset's own server
        preset.pop("key_variable", None)
    if "key" in fields:
        with contextlib.suppress(OSError):
            path.chmod(0o600)
    try:
        return Profile.model_validate(preset | fields)
    except ValidationError as error:
        faults = (f"{fault['loc'][0]:.16}: {fault['msg'].removeprefix('Value error, ')}" for fault in error.errors())
        raise StagewrightError(f"llm {name!r} in {path}: {'; '.join(faults)}. Correct it there.") from None


def _read(path: Path) -> dict[str, dict[str, Any]]:
    """No message quotes the file, since it may hold keys."""
    try:
        text = path.read_bytes()
        profiles = json.loads(text) if text.strip() else {}
    except FileNotFoundError:
        return {}
    except json.JSONDecodeError as error:
        raise StagewrightError(
            f"{path} is not valid JSON: {error.msg}, at line {error.lineno}, column {error.colno}. Correct it there."
        ) from None
    except (OSError, ValueError, RecursionError) as error:
        raise StagewrightError(f"{path} cannot be read ({type(error).__name__}). Save it as UTF-8 JSON.") from None
    if not isinstance(profiles, dict) or not all(isinstance(fields, dict) for fields in profiles.values()):
        raise StagewrightError(f'{path} must name its profiles, as in {{"mine": {{"url": "...", "model": "..."}}}}.')
    return profiles
