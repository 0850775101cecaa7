"""The built-in models: small instruct models that run in this process, under a grammar."""

import gc
import inspect
import json
from collections.abc import Callable, Sequence
from typing import Any

from ..errors import StagewrightError, needing
from .chat import Request
from .downloads import Download
from .progress import Progress, silent

_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
# A fixed list, so that a shared workflow cannot choose what is downloaded. The first is the default.
BUILT_IN = {
    "smollm2-1.7b": Download("HuggingFaceTB/SmolLM2-1.7B-Instruct", 3.42, _FILES),
    "smollm2-360m": Download("HuggingFaceTB/SmolLM2-360M-Instruct", 0.72, _FILES),
}
DEFAULT_LLM = next(iter(BUILT_IN))
_CHUNK = 512  # tokens read between two chances to cancel


def _best_dtype(device: Any) -> Any:
    import torch

    if device.type == "cpu":  # emulated bfloat16 is several times slower than float32
        return torch.bfloat16 if getattr(torch.cpu, "_is_avx512_bf16_supported", bool)() else torch.float32
    return torch.bfloat16 if device.type == "cuda" and torch.cuda.is_bf16_supported(False) else torch.float16


class LocalModel:
    """A loaded model. For each topic it keeps the last text's attention state, so examples are read only once."""

    def __init__(self, name: str, progress: Progress = silent, find_device: Callable[[int], Any] | None = None) -> None:
        progress(f"Loading {name}", 0)
        with needing("The built-in LLM", "llguidance"):  # before gigabytes are downloaded
            import llguidance.hf
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer

        folder = BUILT_IN[name].folder(progress)
        progress(f"Loading {name}", 0)
        self.name, self.progress = name, progress
        needed = round(BUILT_IN[name].gigabytes * 1.3e9)  # with the attention state
        self.device = torch.device(
            find_device(needed) if find_device else "cuda" if torch.cuda.is_available() else "cpu"
        )
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.network = AutoModelForCausalLM.from_pretrained(folder, dtype=_best_dtype(self.device)).to(self.device)
        self.vocabulary = llguidance.hf.from_tokenizer(self.tokenizer, n_vocab=self.network.config.vocab_size)
        self.memory: dict[str, tuple[list[int], Any]] = {}  # topic: the tokens read, and their state

    def __call__(self, request: Request) -> str:
        text = self.tokenizer.apply_chat_template(request.messages(), tokenize=False, add_generation_prompt=True)
        return self.write("chat", text, request.grammar, request.seed)

    def close(self) -> None:
        """Frees the weights even while a traceback still refers to this object."""
        import torch

        self.network = None
        self.memory.clear()
        gc.collect()
        if self.device.type in ("cuda", "mps", "xpu"):
            getattr(torch, self.device.type).empty_cache()

    def answer(self, examples: str, question: str, options: Sequence[str]) -> str:
        """The option that the model takes, after examples that are lines of "question = answer"."""
        if len(options) == 1:
            return options[0]
        literals = (json.dumps(f" {option}\n", ensure_ascii=False) for option in options)
        grammar = f"start: CHOICE\nCHOICE: {' | '.join(literals)}"
        return self.write(examples, f"{examples}{question} =", grammar)[1:-1]

    def write(self, topic: str, text: str, grammar: str, seed: int | None = None) -> str:
        """Continues the text under a finite Lark grammar: greedily, or by cool sampling when given a seed."""
        import llguidance
        import torch

        matcher = llguidance.LLMatcher(self.vocabulary, grammar, log_level=0)
        generator = None if seed is None else torch.Generator().manual_seed(seed)
        tokens = self.tokenizer.encode(text, add_special_tokens=False)
        written: list[int] = []
        while not matcher.is_stopped():
            # Tokens that the grammar forces cost no step of their own: they are read along with the next choice.
            if not (step := matcher.compute_ff_tokens()):
                allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.bool)
                logits = self._next_logits(topic, tokens + written).masked_fill(~allowed, -torch.inf)
                if generator is None:
                    step = [int(logits.argmax())]
                else:
                    step = [int(torch.multinomial((logits / 0.4).softmax(0), 1, generator=generator))]
            matcher.consume_tokens(step)
            written += step
        if matcher.is_error():
            raise RuntimeError(matcher.get_error())
        return self.vocabulary.decode_str([token for token in written if token != self.vocabulary.eos_token])

    def _next_logits(self, topic: str, tokens: list[int]) -> Any:
        import torch
        from transformers import DynamicCache

        if len(tokens) > self.network.config.max_position_embeddings:
            raise StagewrightError(f"llm {self.name!r} ran out of room. Use a shorter prompt or fewer objects.")
        read, state = self.memory.pop(topic, ([], DynamicCache()))
        pairs = enumerate(zip(read, tokens[:-1], strict=False))
        shared = next((i for i, (old, new) in pairs if old != new), min(len(read), len(tokens) - 1))
        # transformers 5 renamed this argument.
        keyword = "cache" if "cache" in inspect.signature(self.network.forward).parameters else "past_key_values"
        with torch.inference_mode():
            if shared < len(read):
                state.crop(shared - len(read))
            for start in range(shared, len(tokens), _CHUNK):
                self.progress(f"Planning with {self.name}", start / len(tokens))
                chunk = torch.tensor([tokens[start : start + _CHUNK]], device=self.device)
                output = self.network(chunk, use_cache=True, logits_to_keep=1, **{keyword: state})
        self.memory[topic] = tokens, state
        return output.logits[0, -1].float().cpu()
