"""What GraphVid needs of a MODEL, a CLIP and a VAE."""

from collections.abc import Sequence
from typing import Any

import comfy.model_base
from torch import Tensor

from ...errors import StagewrightError
from ...graphvid.adapter import Adapter
from ...graphvid.card import Base
from ...graphvid.features import Encoders
from ...graphvid.fingerprints import alike, fingerprint
from ...graphvid.records import CELL_PX
from ...scene.wordiness import UnreadableWords
from ..pieces import UNKNOWN, read_pieces

WAYS_FORWARD = (
    "train an adapter for your model with the GraphVid Train node (docs/training.md in the pack), or direct it with no "
    "training, from the pack's template ltx_image_to_video."
)
_PHRASES_AT_ONCE = 64
_REMEMBERED_BYTES = 2**28


def describe_model(model: Any) -> Base:
    if type(model.model) is not comfy.model_base.LTXV:
        raise StagewrightError(
            f"model is {type(model.model).__name__}, and GraphVid works on LTX-Video 2B and 13B. Load one of those, "
            "or steer this model with Attention Reweight Patch and Noise Flow Reinit."
        )
    network = model.model.diffusion_model
    sizes = {"layers": network.num_layers, "width": network.inner_dim, "context_width": network.caption_channels}
    # This table is left alone by LoRAs and by quantisers.
    return Base(**sizes, weights=fingerprint(network.scale_shift_table))


def check_base(model: Any, adapter: Adapter) -> None:
    base, trained_on = describe_model(model), adapter.card.trained_on
    same_size = base.model_dump(exclude={"weights"}) == trained_on.model.model_dump(exclude={"weights"})
    if not (same_size and alike(base.weights, trained_on.model.weights)):
        raise StagewrightError(
            f"adapter {adapter.name} was trained on {trained_on.model_name} ({trained_on.model}), and model is another "
            f"({'the same size, with other weights' if same_size else base}). Load that model. Or: {WAYS_FORWARD}"
        )
    if adapter.card.sizes.context_width != base.context_width:
        raise StagewrightError(f"adapter {adapter.name} makes tokens of a width that its own model does not read.")


def encoders_of(clip: Any, vae: Any) -> Encoders:
    def encode_video(frames: Tensor) -> Tensor:
        latent = vae.encode(frames)
        if latent.ndim != 5 or latent.shape[-1] * CELL_PX != frames.shape[2]:
            raise StagewrightError("vae is not LTX-Video's. Wire the one that comes with the model's checkpoint.")
        return latent[0].float().cpu()

    return Encoders(encode_video, _Phrases(clip))


class _Phrases:
    """Encodes many short texts in one pass, without the padding to 128 tokens, and remembers the recent ones."""

    def __init__(self, clip: Any) -> None:
        self.clip, self.remembered = clip, 0
        self.known: dict[str, Tensor] = {}

    def __call__(self, phrases: Sequence[str]) -> list[Tensor]:
        if self.remembered > _REMEMBERED_BYTES:
            self.known, self.remembered = {}, 0
        new = sorted({phrase for phrase in phrases if phrase not in self.known}, key=lambda text: (len(text), text))
        for start in range(0, len(new), _PHRASES_AT_ONCE):
            self._encode(new[start : start + _PHRASES_AT_ONCE])
        return [self.known[phrase] for phrase in phrases]

    def _tokenize(self, phrases: list[str], length: int) -> dict[str, list[Any]]:
        tokens = [self.clip.tokenize(phrase, min_length=length) for phrase in phrases]
        return {stream: [each[stream][0] for each in tokens] for stream in tokens[0]}

    def _encode(self, phrases: list[str]) -> None:
        longest = max(len(row) for rows in self._tokenize(phrases, 1).values() for row in rows)
        encoded = self.clip.encode_from_tokens(self._tokenize(phrases, longest), return_dict=True)
        if "attention_mask" not in encoded or encoded["cond"].shape[1] != len(phrases) * longest:
            raise StagewrightError("clip is not LTX-Video's. Load T5-XXL with Load CLIP, and set its type to ltxv.")
        rows, masks = encoded["cond"][0].cpu().split(longest), encoded["attention_mask"][0].cpu().split(longest)
        for phrase, row, mask in zip(phrases, rows, masks, strict=True):
            spelling = b"".join(read_pieces(self.clip, phrase).spelled).decode(errors="replace")
            if UNKNOWN in spelling and not any(map(str.isalnum, spelling)):  # all such phrases would be one to it
                raise UnreadableWords(f"clip has no words for {phrase!r:.80}. Write it in English.")
            self.known[phrase] = row[mask.bool()]
            self.remembered += self.known[phrase].nbytes
