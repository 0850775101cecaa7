"""The two wire formats: OpenAI's chat completions, and Ollama's own API, which can free its memory."""

import re
from dataclasses import dataclass
from typing import Any

from .chat import Request
from .profiles import Profile

Body = dict[str, Any]
PATHS = {"openai": "/chat/completions", "ollama": "/api/chat"}
_TEMPERATURE = 0.3
_OLLAMA_PROMPT_ROOM = 4096  # its default context would cut the instructions short without a word
_TOKEN_FIELDS = {"max_tokens", "max_completion_tokens"}


@dataclass(frozen=True)
class Answer:
    text: str
    refusal: str = ""
    cut_off: bool = False


def request_body(request: Request, profile: Profile, model: str) -> Body:
    messages = request.messages()
    sampling = {"temperature": _TEMPERATURE, "seed": request.seed % 2**31} if profile.sampling else {}
    if profile.dialect == "ollama":
        if request.image:
            messages[1]["images"] = [request.jpeg_base64()]
        options = {"num_predict": profile.max_tokens, "num_ctx": _OLLAMA_PROMPT_ROOM + profile.max_tokens, **sampling}
        body = {"model": model, "messages": messages, "stream": False, "think": False, "options": options}
        return body | ({"format": request.schema} if request.schema else {})
    if request.image:
        picture = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{request.jpeg_base64()}"}}
        messages[1]["content"] = [picture, {"type": "text", "text": messages[1]["content"]}]
    body = {"model": model, "messages": messages, profile.token_field: profile.max_tokens, **sampling}
    strict = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": request.schema}}
    return body | ({"response_format": strict} if request.schema else {})


def simpler_body(body: Body, complaint: str, renamed: bool) -> Body | None:
    """The body without the optional field that a server complains of, or None if it names none."""
    named = set(re.findall(r"\w+", complaint.lower()))
    if dropped := body.keys() & (
        {"temperature", "seed", "think"} & named | ({"think"} if "thinking" in named else set())
    ):
        return {name: value for name, value in body.items() if name not in dropped}
    if not renamed and (refused := body.keys() & _TOKEN_FIELDS & named):
        (old,), (new,) = refused, _TOKEN_FIELDS - refused
        return {new if name == old else name: value for name, value in body.items()}
    if re.search(r"format|schema|json_object|structured|grammar", complaint, re.IGNORECASE):
        for field, json_mode in (("response_format", {"type": "json_object"}), ("format", "json")):
            if field in body:
                rest = {name: value for name, value in body.items() if name != field}
                return rest if body[field] == json_mode else rest | {field: json_mode}
    return None


def error_in(document: Any) -> str:
    """The error that a body holds, whether as an object, a string or an array of either."""
    if isinstance(document, list):
        return "; ".join(filter(None, map(error_in, document)))
    error = document.get("error") if isinstance(document, dict) else None
    if isinstance(error, dict):
        return " ".join(str(error[name]) for name in ("message", "param") if error.get(name)) or str(error)
    return str(error or "")


def read_answer(document: Any) -> Answer:
    """Raises LookupError, TypeError or AttributeError if this is no chat reply."""
    choice = document["choices"][0] if "choices" in document else document
    message, reason = choice["message"], choice.get("finish_reason") or choice.get("done_reason")
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    # Some servers put the whole answer in the reasoning field. It is validated like any other.
    reasoning = (message.get(field) for field in ("reasoning_content", "reasoning", "thinking"))
    text = content.strip() or next((part for part in reasoning if isinstance(part, str) and part), "")
    refusal = message.get("refusal") or ("its content filter stopped it" if reason == "content_filter" else "")
    return Answer(text, str(refusal), reason == "length")
