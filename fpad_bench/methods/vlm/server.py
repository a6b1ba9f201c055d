"""The only code that knows the server's address and key. Neither leaves it."""

import logging
import os
import re
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated, Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

import msgspec

from fpad_bench.common.errors import UserError
from fpad_bench.methods.vlm.settings import VLMSettings

Content = list[dict[str, Any]]

KEY_VARIABLE = "OPENAI_API_KEY"
# These write each request's address to the log.
_LOGGERS = ("openai", "httpx", "httpcore", "httpx2", "httpcore2")
# Stands for a "200 OK" that holds no reply, so that the client retries it like any server error.
_NO_REPLY = 599
# A shorter key is a placeholder, such as "none", and to hide it would change what a reply says.
_SHORTEST_SECRET = 8
_MOST_QUOTED = 400


class Reply(NamedTuple):
    """`tokens` are the prompt's and the reply's, if the server counts them."""

    text: str
    is_cut_off: bool
    tokens: tuple[int, int] | None


class _Message(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None
    error: Any = None

    def __post_init__(self) -> None:
        if self.error or self.finish_reason in ("error", "abort"):
            raise ValueError("The server gave up.")


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None
    error: None = None


class Server:
    def __init__(self, settings: VLMSettings) -> None:
        settings.check()
        try:
            import openai
        except ImportError as error:
            raise UserError('vlm needs the openai client: pip install ".[vlm]"') from error
        key, url = os.environ.get(KEY_VARIABLE, "").strip(), urlsplit(settings.base_url)
        if not (key.isascii() and key.isprintable()):
            raise UserError(f"{KEY_VARIABLE} holds a character that no key has. Set it again.")
        for name in _LOGGERS:
            logging.getLogger(name).setLevel(logging.WARNING)
        self._settings, self._secrets = settings, _secrets(settings.base_url, key)
        self._client = openai.OpenAI(
            base_url=url._replace(query="", fragment="").geturl(),
            default_query=dict(parse_qsl(url.query)),
            api_key=key or "none",
            timeout=settings.timeout,
            max_retries=settings.retries,
            # A redirect, or a proxy for a local server, would take the frames somewhere else.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                trust_env=not _is_local(url.hostname or ""),
                event_hooks={"response": [_require_reply]},
            ),
        )

    def ask(self, content: Content) -> Reply:
        body = {"model": self._settings.model, "messages": [{"role": "user", "content": content}]}
        try:
            response = self._client.post(
                "/chat/completions", body=body | self._settings.request, cast_to=bytes
            )
        except Exception as error:
            fault = self._explained(error)
        else:
            return self._reply(msgspec.json.decode(response, type=_Completion))
        # Out here it is not chained to the client's error, which holds the address and the key.
        raise UserError(f"{fault} No answer was made of this request.")

    def _reply(self, completion: _Completion) -> Reply:
        choice, usage = completion.choices[0], completion.usage or _Usage()
        text = self._hidden(
            choice.message.content or choice.message.refusal or "", _SHORTEST_SECRET
        )
        prompt, reply = usage.prompt_tokens, usage.completion_tokens
        tokens = None if prompt is None or reply is None else (prompt, reply)
        return Reply(text, choice.finish_reason in ("length", "content_filter"), tokens)

    def _explained(self, error: Exception) -> str:
        import openai

        tries = f"{self._settings.retries + 1} tries"
        if isinstance(error, openai.APITimeoutError):
            return f"The server took over {self._settings.timeout:g} s (`timeout`), in {tries}."
        if not isinstance(error, openai.APIStatusError):
            kind = type(error.__cause__ or error).__name__
            return f"The server at base_url cannot be reached ({kind})."
        status = error.status_code
        if status in (401, 403):  # Such a response often quotes a part of the key.
            return f"The server refused access (status {status}). Set {KEY_VARIABLE} to its key."
        if status < 400:
            return f"The server redirects (status {status}). Give the final address as base_url."
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        quoted = repr(" ".join(self._hidden(str(said or ""), 1).split())[:_MOST_QUOTED])
        if status == _NO_REPLY:
            return f"The server's response held no reply, in {tries}: {quoted}."
        hint = " Check `model`, and whether base_url must end in /v1." if status == 404 else ""
        return f"The server gave status {status}: {quoted}.{hint}"

    def _hidden(self, text: str, shortest: int) -> str:
        for secret in self._secrets:
            if len(secret) >= shortest:
                edge = r"\b" if len(secret) < _SHORTEST_SECRET else ""
                text = re.sub(edge + re.escape(secret) + edge, "(hidden)", text, flags=re.I)
        return text


def _require_reply(response: Any) -> None:
    if response.is_success:
        try:
            msgspec.json.decode(response.read(), type=_Completion)
        except (msgspec.DecodeError, UnicodeDecodeError):
            response.status_code = _NO_REPLY


def _secrets(base_url: str, key: str) -> list[str]:
    """The key, and the address with each of its parts; the longest first."""
    url = urlsplit(base_url)
    parts = [base_url, url.netloc, url.hostname, url.username, url.password]
    parts += (part for part in url.path.split("/") if len(part) >= _SHORTEST_SECRET)
    parts += (pair.partition("=")[2] for pair in url.query.split("&"))
    found = {spelling for part in parts if part for spelling in (part, unquote(part))}
    return sorted(filter(None, {key, *found}), key=len, reverse=True)


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost"
