"""An LLM server, reached through a profile."""

import asyncio
import contextlib
import email.utils
import random
import threading
import time
from dataclasses import dataclass, field

import httpx

from ..errors import StagewrightError
from .chat import Request
from .dialects import PATHS, Body, error_in, read_answer, request_body, simpler_body
from .profiles import FILE, Profile
from .progress import Progress, silent, wait_for

RETRIES = 3
_LONGEST_WAIT, _CONNECT_TIMEOUT, _UNLOAD_TIMEOUT = 120, 10, 10  # seconds
_FIXES = {
    402: "The account is out of credit.",
    404: f"Check the model's name, and the profile's url in {FILE}.",
    429: "Wait a while, or check the account's limits.",
}


@dataclass
class Endpoint:
    name: str
    profile: Profile
    model: str
    progress: Progress = silent
    _complaints: list[str] = field(default_factory=list, repr=False)  # about fields, so later requests omit them too
    _reached: bool = False

    def __call__(self, request: Request) -> str:
        if request.image and self.profile.dialect == "ollama":
            self._require_vision()
        response = self._negotiate(request_body(request, self.profile, self.model))
        if response.status_code in (401, 403):  # such a body often quotes a part of the key
            raise self._fault(f"refused the key (HTTP {response.status_code}). Check the profile's key in {FILE}.")
        if response.is_redirect:
            raise self._fault(f"redirects elsewhere, which is never followed. Put the final url in {FILE}.")
        if not response.is_success or error_in(_document(response)):
            seeing = "If the model cannot see, choose one that can, or unplug image. " if request.image else ""
            fix = seeing + _FIXES.get(response.status_code, "Check the model's name and the server's log.")
            raise self._fault(f"answered HTTP {response.status_code}: {self._complaint(response)!r:.400}. {fix}")
        try:
            answer = read_answer(_document(response))
        except (LookupError, TypeError, AttributeError):
            raise self._fault(f"did not answer as an LLM server. Check the url and dialect in {FILE}.") from None
        if answer.refusal:
            raise self._fault(f"declined: {self._scrub(answer.refusal)!r:.400}. Reword the prompt.")
        if answer.cut_off:
            raise self._fault(
                f"was cut off at its limit of {self.profile.max_tokens:,} tokens, or at the end of its context. "
                f'Raise "max_tokens" in {FILE}, or choose a model that thinks less.'
            )
        return self._scrub(answer.text)

    def close(self) -> None:
        """Ollama would hold its model in VRAM for five minutes, while the video model needs the room."""
        if self.profile.dialect == "ollama" and self._reached:
            self.progress = silent  # a cancelled run must unload too
            with contextlib.suppress(StagewrightError, httpx.HTTPError):
                self._post(PATHS["ollama"], {"model": self.model, "messages": [], "keep_alive": 0}, _UNLOAD_TIMEOUT)

    def _require_vision(self) -> None:
        """Ollama drops a picture that its model cannot see, and the boxes would be made up."""
        details = _document(self._persist("/api/show", {"model": self.model}))
        if isinstance(details, dict) and "vision" not in details.get("capabilities", ["vision"]):
            raise self._fault("cannot see image. Choose a vision model, or unplug image.")

    def _negotiate(self, body: Body) -> httpx.Response:
        """Sends the body, and again without each optional field that the server turns down."""
        first, earlier = body, list(self._complaints)
        while True:
            if earlier:
                complaint = earlier.pop(0)
            elif (response := self._persist(PATHS[self.profile.dialect], body)).status_code in (400, 422):
                self._complaints.append(complaint := self._complaint(response))
            else:
                return response
            renamed = self.profile.token_field in first and self.profile.token_field not in body
            if (simpler := simpler_body(body, complaint, renamed)) is None:
                self._complaints.clear()
                return response
            body = simpler

    def _persist(self, path: str, body: Body) -> httpx.Response:
        """Sends the body, and again after faults that pass."""
        for attempt in range(RETRIES + 1):
            delay = 0.5 * 2**attempt * random.uniform(0.75, 1.25)
            try:
                response = self._post(path, body, self.profile.timeout)
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                raise self._fault(
                    f"cannot be reached at {self.profile.url} ({str(error) or 'no answer'}). Start the server, "
                    f"correct the profile's url in {FILE}, or choose a built-in llm."
                ) from None
            except httpx.TimeoutException:
                raise self._fault(f'gave no answer in {self.profile.timeout:g} s. Raise "timeout" in {FILE}.') from None
            except httpx.HTTPError as error:
                if attempt == RETRIES:
                    raise self._fault(f"kept dropping the connection ({type(error).__name__}). See its log.") from None
            else:
                if attempt == RETRIES or not (response.status_code in (408, 429) or response.is_server_error):
                    break
                delay = _retry_after(response.headers, delay)
            if delay > _LONGEST_WAIT:
                raise self._fault(f"asks for a wait of {delay:,.0f} s. Try again then, or choose another llm.")
            resume = time.monotonic() + delay
            while time.monotonic() < resume:
                self.progress(f"{self.name} is busy; trying again", 0)
                time.sleep(0.05)
        return response

    def _post(self, path: str, body: Body, timeout: float) -> httpx.Response:
        """Asynchronous on a thread of its own, so that a cancel closes the connection and the server stops writing."""
        key, cancelled = self.profile.secret(self.name), threading.Event()
        headers = {"Authorization": f"Bearer {key}"} if key else {}

        async def post() -> httpx.Response:
            limits = httpx.Timeout(timeout, connect=_CONNECT_TIMEOUT)
            async with httpx.AsyncClient(timeout=limits, trust_env=not self.profile.is_loopback) as client:
                call = asyncio.ensure_future(client.post(self.profile.url + path, json=body, headers=headers))
                while not (await asyncio.wait([call], timeout=0.05))[0]:
                    if cancelled.is_set():
                        call.cancel()
                return call.result()

        self._reached = True
        try:
            return wait_for(lambda: asyncio.run(post()), lambda: self.progress(f"Planning with {self.name}", 0))
        finally:
            cancelled.set()

    def _complaint(self, response: httpx.Response) -> str:
        document = _document(response)
        return self._scrub(error_in(document) or str(document or response.text))

    def _scrub(self, text: str) -> str:
        key = self.profile.secret(self.name)
        # Local servers are given stand-in keys such as "x" or "none", which would match ordinary words.
        return text.replace(key, "[key]") if len(key) > 5 else text

    def _fault(self, what: str) -> StagewrightError:
        return StagewrightError(f"llm {self.name!r} (model {self.model!r:.80}) {what}")


def _document(response: httpx.Response) -> object:
    try:
        return response.json()
    except (ValueError, RecursionError):
        return None


def _retry_after(headers: httpx.Headers, otherwise: float) -> float:
    for name, unit in (("retry-after-ms", 1e-3), ("retry-after", 1)):
        with contextlib.suppress(KeyError, ValueError):
            return float(headers[name]) * unit
    with contextlib.suppress(KeyError, ValueError):
        return email.utils.parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return otherwise
