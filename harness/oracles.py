"""MOVi's equations, written out slowly and literally: what the tests compare with and the benchmarks race against."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor


def attention_map(q: Tensor, k: Tensor, heads: int, bias: Tensor | float = 0.0) -> Tensor:
    """Eq. 1: q [B, S, D] and k [B, L, D] -> A [B, heads, S, L]."""
    q, k = (tokens.unflatten(-1, (heads, -1)).transpose(1, 2) for tokens in (q, k))
    return torch.softmax(q @ k.mT / math.sqrt(q.shape[-1]) + bias, dim=-1)


def apply_map(attention: Tensor, v: Tensor) -> Tensor:
    """X' = A V."""
    return (attention @ v.unflatten(-1, (attention.shape[1], -1)).transpose(1, 2)).transpose(1, 2).flatten(2)


def word_factors(covers: Tensor, words: Tensor, own: float, rival: float) -> Tensor:
    """Eq. 9's alpha for every token and word, [S, L], from each object's box [N, S] and words [N, L].

    In an overlap each box's own words count as own.
    """
    alpha = torch.ones(covers.shape[1], words.shape[1], device=covers.device)
    for box in covers:
        alpha[box[:, None] & words.any(0)] = rival
    for box, own_words in zip(covers, words, strict=True):
        alpha[box[:, None] & own_words] = own
    return alpha


def reweight(q: Tensor, k: Tensor, v: Tensor, heads: int, alpha: Tensor, bias: Tensor | float = 0.0) -> Tensor:
    """Eq. 8-9: the map is scaled after the softmax, and not renormalised."""
    return apply_map(attention_map(q, k, heads, bias) * alpha.to(q.dtype), v)


def butterworth(frames: int, height: int, width: int, space: float, time: float, order: int) -> Tensor:
    """H of eq. 2, [T, H, W], with the zero frequency in the middle as fftshift puts it."""
    t, y, x = torch.meshgrid(*((torch.arange(n) - n // 2) / (n / 2) for n in (frames, height, width)), indexing="ij")
    distance_squared = (t * space / time) ** 2 + y**2 + x**2
    return 1 / (1 + (distance_squared / space**2) ** order)


def mix_bands(z: Tensor, eta: Tensor, low_pass: Tensor) -> Tensor:
    """Eq. 2-4 on [C, T, H, W]."""
    axes = (1, 2, 3)
    low = torch.fft.fftshift(torch.fft.fftn(z, dim=axes), axes) * low_pass
    high = torch.fft.fftshift(torch.fft.fftn(eta, dim=axes), axes) * (1 - low_pass)
    return torch.fft.ifftn(torch.fft.ifftshift(low + high, axes), dim=axes).real


def noise_flow(noise: Tensor, local: Tensor, masks: Tensor, steps: Sequence[Sequence[tuple[int, int]]]) -> Tensor:
    """Eq. 6-7, frame by frame. `noise` [C, T, H, W]; `local` [N, C, H, W]; `masks` [N, T, H, W], back to front;
    `steps[n][f]` is object n's shift (down, across) from frame f - 1 to f."""
    noise = noise.clone()
    i, j = torch.meshgrid(torch.arange(noise.shape[2]), torch.arange(noise.shape[3]), indexing="ij")
    for epsilon, mask, path in zip(local, masks, steps, strict=True):
        for f, (delta_i, delta_j) in enumerate(path):
            epsilon = epsilon[:, (i - delta_i) % noise.shape[2], (j - delta_j) % noise.shape[3]]  # eq. 6
            noise[:, f] = torch.where(mask[f], epsilon, noise[:, f])  # eq. 7
    return noise


def route(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    heads: int,
    alpha: Tensor,
    bias: Tensor | float = 0.0,
    weight: float = 0.0,
    limit: float = math.inf,
) -> Tensor:
    """Our default with a dense bias. `alpha` [S, L] multiplies a word's weight before the softmax is normalised."""
    routed = apply_map(attention_map(q, k, heads, bias + alpha.log()), v)
    without = apply_map(attention_map(q, k, heads, bias + (alpha == 1).to(q.dtype).log()), v)
    return contrast(routed, without, weight, limit)


def separate(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    heads: int,
    covers: Tensor,
    texts: Tensor,
    weight: float = 0.0,
    limit: float = math.inf,
) -> Tensor:
    """DiTraj's routing with a dense mask. `covers` [N, S] are the boxes. The keys are whole encodings end to end, and
    `texts` [1 + N, L] marks the background's and then each object's."""
    reads = torch.cat([~covers.any(0, keepdim=True), covers]).T.to(q.dtype) @ texts.to(q.dtype)
    routed = apply_map(attention_map(q, k, heads, reads.clamp(max=1).log()), v)
    without = apply_map(attention_map(q, k, heads, texts[0].to(q.dtype).log()), v)
    return contrast(routed, without, weight, limit)


def contrast(routed: Tensor, without: Tensor, weight: float, limit: float) -> Tensor:
    pushed = routed + weight * (routed - without)
    return pushed * (limit * routed.norm(dim=-1, keepdim=True) / pushed.norm(dim=-1, keepdim=True)).clamp(max=1)
