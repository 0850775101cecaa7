"""Joint attention by groups equals the dense map, and never makes one."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from harness import oracles
from stagewright.steering.attention import Contrast, Reweight, Route
from stagewright.steering.joint import JointAttention

HEADS, WIDTH = 2, 8


def kernel(q, k, v):
    """Takes no mask."""
    q, k, v = (each if each.ndim == 4 else by_heads(each) for each in (q, k, v))
    return torch.nn.functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)


def by_heads(tokens):
    return tokens.unflatten(-1, (HEADS, -1)).transpose(1, 2)


@pytest.mark.parametrize("seed", range(24))
def test_it_equals_the_dense_map(seed):
    rng = np.random.default_rng(seed)
    subjects, text, between, video = rng.choice([1, 3, 30]), rng.integers(4, 40), rng.integers(3), rng.integers(1, 60)
    covers = rng.random((subjects, video)) < rng.choice([0, 0.1, 0.5, 1])
    words, attended = rng.random((subjects, text)) < 0.3 / subjects, np.arange(text) < text - rng.integers(3)
    length = text + between + video
    q, k, v = torch.randn(3, 2, length, WIDTH, generator=torch.Generator().manual_seed(seed))
    inputs = [by_heads(each) if seed % 2 else each for each in (q, k, v)]
    untouched = [each.clone() for each in inputs]
    padding = torch.from_numpy(np.pad(np.where(attended, 0, -np.inf), (0, length - text))).float()

    def factors(own, rival, outside):
        alpha = torch.ones(length, length)
        alpha[-video:, :text] = oracles.word_factors(torch.from_numpy(covers), torch.from_numpy(words), own, rival)
        alpha[-video:, :text][torch.from_numpy(~covers.any(0)[:, None] & words.any(0))] = outside
        return alpha

    for method, contrast, expected in (
        (Reweight(2, -0.5), None, oracles.reweight(q, k, v, HEADS, factors(2, -0.5, 1), padding)),
        (Route(1.4), None, oracles.route(q, k, v, HEADS, factors(4, 0, 0), padding)),
        (Route(1.4), Contrast(1.5, 1.1), oracles.route(q, k, v, HEADS, factors(4, 0, 0), padding, 1.5, 1.1)),
    ):
        actual = JointAttention(method, covers, words, attended, inputs[2])(kernel, *inputs, contrast)
        assert torch.allclose(actual, expected, atol=1e-5)
    assert all(map(torch.equal, inputs, untouched))


class Allocations(TorchDispatchMode):
    elements = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        if isinstance(result, torch.Tensor) and not operation.is_view and not operation._schema.is_mutable:
            self.elements += result.numel()
        return result


def test_thirty_objects_copy_the_sequence_a_fixed_number_of_times_and_ask_each_query_once():
    covers, words = np.arange(6000) // 70 == np.arange(30)[:, None], np.eye(30, 40, dtype=bool)
    q, k, v = torch.zeros(3, 1, 6040, WIDTH)
    attention, asked = JointAttention(Route(1.4), covers, words, np.ones(40, bool), v), []
    with Allocations() as allocations:
        attention(lambda q, k, v: asked.append(q.shape[1]) or q, q, k, v)
    assert sum(asked) == 6040 and allocations.elements < 5 * q.numel()
