import math

import numpy as np
import pytest
import torch

from harness import oracles
from stagewright.steering.attention import Contrast, GroupedAttention, Reweight, Route, Separate

HEADS = 2


def kernel(q, k, v):
    return oracles.apply_map(oracles.attention_map(q, k, HEADS), v)


def problem(seed):
    """Up to 11 overlapping subjects, some sharing words or covering nothing, and masked padding."""
    rng = np.random.default_rng(seed)
    subjects = rng.integers(1, 12)
    covers = rng.random((subjects, 40)) < rng.choice([0, 0.1, 0.5], (subjects, 1))
    words, attended = rng.random((subjects, 30)) < 0.08, np.arange(30) < rng.integers(20, 31)
    words[:, 0] = False
    q, k, v = (torch.from_numpy(rng.normal(size=(2, count, 8))) for count in (40, 30, 30))
    return covers, words, attended, q, k, v


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(("own", "rival"), [(2, 0), (-2, 2), (0.3, -1.5), (0, -2), (1, 1)])
def test_reweight_is_eq_8_and_9(seed, own, rival):
    covers, words, attended, q, k, v = problem(seed)
    alpha = oracles.word_factors(torch.from_numpy(covers), torch.from_numpy(words), own, rival)
    expected = oracles.reweight(q, k, v, HEADS, alpha, torch.from_numpy(attended).double().log())
    torch.testing.assert_close(
        GroupedAttention(Reweight(own, rival), covers, words, attended, v)(kernel, q, k, v), expected
    )


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(("weight", "limit"), [(0, 1), (2, 1e9), (2, 1.2)])
def test_route_is_a_dense_bias_with_contrast(seed, weight, limit):
    covers, words, attended, q, k, v = problem(seed)
    alpha = oracles.word_factors(torch.from_numpy(covers), torch.from_numpy(words), 4, 0).double()
    alpha[np.outer(~covers.any(0), words.any(0))] = 0
    expected = oracles.route(q, k, v, HEADS, alpha, torch.from_numpy(attended).double().log(), weight, limit)
    grouped = GroupedAttention(Route(math.log(4)), covers, words, attended, v)
    inputs = q.clone(), k.clone(), v.clone()
    q, k, v = (tensor.float() for tensor in inputs)
    torch.testing.assert_close(
        grouped(kernel, q, k, v, Contrast(weight, limit)), expected.float(), atol=1e-5, rtol=1e-4
    )
    assert all(torch.equal(after, before.float()) for after, before in zip((q, k, v), inputs, strict=True))


def test_tokens_around_the_video_are_not_steered():
    covers, words, attended, q, k, v = problem(3)
    grouped = GroupedAttention(Reweight(2, 0), covers[:, 5:32], words, attended, v)
    out = grouped(kernel, q, k, v, start=5)
    plain = kernel(q, k[:, attended], v[:, attended])
    torch.testing.assert_close(out, torch.cat([plain[:, :5], grouped(kernel, q[:, 5:32], k, v), plain[:, 32:]], 1))


def test_contrast_survives_half_precision():
    routed = torch.full((1, 2, 5120), 2000.0, dtype=torch.float16)
    assert Contrast(1, 1.25)(routed, torch.zeros_like(routed)).unique().tolist() == [2500]


def test_many_objects_take_few_calls_of_bounded_size():
    """Thirty subjects of two or three words need one call for the outside and one for each length."""
    covers = np.arange(9000) % 90 == np.arange(30)[:, None]
    words = (np.arange(512) // 3 == np.arange(30)[:, None]) & ((np.arange(512) % 3 > 0) | (np.arange(512) < 45))
    q, k, keys_a_call = torch.randn(1, 9000, 4), torch.randn(1, 512, 4), []

    def counting(q, k, v):
        keys_a_call.append(k.shape[0] * k.shape[1])
        return kernel(q, k, v)

    GroupedAttention(Route(1.4), covers, words, np.ones(512, bool), k)(counting, q, k, k)
    assert len(keys_a_call) == 3
    assert max(keys_a_call) <= 9000


def padded(keys, padding):
    """The last key stands for `padding` equal ones. Gives how often each key counts, and the keys written out."""
    attended = np.append(np.ones(keys - 1, int), padding)
    return attended, np.repeat(np.arange(keys), attended)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("fold", [False, True])
@pytest.mark.parametrize(
    ("method", "contrast"), [(Route(1.4), None), (Route(1.4), Contrast(2, 1.2)), (Reweight(2, -1), None)]
)
def test_one_key_that_stands_for_the_padding_gives_the_same(seed, fold, method, contrast):
    covers, words, _, q, k, v = problem(seed)
    words[:, -1] = False
    attended, written_out = padded(30, 483)
    alpha = oracles.word_factors(
        torch.from_numpy(covers[:, 3:38]),
        torch.from_numpy(words[:, written_out]),
        *((4, 0) if isinstance(method, Route) else (2, -1)),
    ).double()
    inputs = q[:, 3:38], k[:, written_out], v[:, written_out], HEADS, alpha
    expected = kernel(q, *inputs[1:3])
    if isinstance(method, Route):
        alpha[np.outer(~covers[:, 3:38].any(0), words.any(0)[written_out])] = 0
        expected[:, 3:38] = oracles.route(*inputs, 0.0, *((2, 1.2) if contrast else ()))
    else:
        expected[:, 3:38] = oracles.reweight(*inputs)
    lengths = []

    def measuring(q, k, v):
        lengths.append(k.shape[1])
        return kernel(q, k, v)

    grouped = GroupedAttention(method, covers[:, 3:38], words, attended, v, fold)
    torch.testing.assert_close(grouped(measuring, q, k, v, contrast, 3), expected)
    assert max(lengths) <= 32 if fold else min(lengths) > 483


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize(("sharpness", "size"), [(1, 1), (8, 1), (1, 500), (8, 0.01)])
def test_folding_is_as_accurate_as_repeating_in_half_precision(dtype, sharpness, size):
    covers, words, _, q, k, v = problem(3)
    words[:, -1] = False
    q, k, v = (q * sharpness).to(dtype), k.to(dtype), (v * size).to(dtype)

    def fused(*tokens):
        split = (each.unflatten(-1, (HEADS, -1)).transpose(1, 2) for each in tokens)
        return torch.nn.functional.scaled_dot_product_attention(*split).transpose(1, 2).flatten(2)

    def steer(fold, q, k, v):
        return GroupedAttention(Route(1.4), covers, words, padded(30, 483)[0], v, fold)(fused, q, k, v).double()

    exact = steer(False, q.double(), k.double(), v.double())
    assert (steer(True, q, k, v) - exact).norm() < 2 * torch.finfo(dtype).eps * exact.norm()


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("fold", [False, True])
@pytest.mark.parametrize(("weight", "limit"), [(0, 1), (2, 1.2)])
def test_separate_prompts_are_a_dense_mask_over_whole_encodings(seed, fold, weight, limit):
    covers, _, _, q, _, _ = problem(seed)
    rng = np.random.default_rng(seed)
    lengths = rng.integers(2, 40, len(covers) + 2)  # of the prompt, the background and each object
    attended = np.concatenate([padded(length, 513 - length)[0] for length in lengths])
    texts = np.repeat(np.arange(len(lengths)), lengths) == np.arange(len(lengths))[:, None]
    k, v = torch.from_numpy(rng.normal(size=(2, 2, len(attended), 8)))
    whole = np.repeat(np.arange(len(attended)), attended)
    marks = torch.from_numpy(covers[:, 2:]), torch.from_numpy(texts[1:, whole])
    reference = kernel(q[:, :2], k[:, whole[:512]], v[:, whole[:512]])
    video = oracles.separate(q[:, 2:], k[:, whole], v[:, whole], HEADS, *marks, weight, limit)
    grouped = GroupedAttention(Separate(lengths[0]), covers[:, 2:], texts[2:], attended, v, fold)
    out = grouped(kernel, q, k, v, Contrast(weight, limit), start=2)
    torch.testing.assert_close(out, torch.cat([reference, video], 1))
