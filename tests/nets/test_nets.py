from dataclasses import replace

import numpy as np
import pytest
import torch

from seqcast import InputError
from seqcast.nets import probe
from seqcast.nets.layers import LuongAttention, to_patches
from seqcast.nets.seq2seq import EncoderDecoder
from seqcast.nets.sequence import SequenceNet
from seqcast.nets.settings import NetSettings

SMALL = NetSettings(layers=(8, 8), dense=6, patch=3, dropout=0.3)
KINDS = ["lstm", "attention", "transformer"]


@pytest.fixture(autouse=True)
def seed():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield


def test_patches_are_filled_up_at_the_end_that_is_asked_for():
    steps = torch.arange(1.0, 6).view(1, 5, 1)
    assert to_patches(steps, 3, pad_front=True).tolist() == [[[0, 1, 2], [3, 4, 5]]]
    assert to_patches(steps, 3, pad_front=False).tolist() == [[[1, 2, 3], [4, 5, 0]]]


@pytest.mark.parametrize("kind", KINDS)
def test_masked_steps_change_nothing(kind):
    net, steps = SequenceNet(kind, 2, 4, SMALL).eval(), torch.randn(11, 11, 2)
    mask = torch.ones(11, 11, dtype=torch.bool).tril()
    alone = [net(steps[None, row, : row + 1], mask[None, row, : row + 1]) for row in range(11)]
    torch.testing.assert_close(net(steps, mask), torch.cat(alone))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dense", [0, 6])
def test_every_input_and_weight_reaches_the_output(kind, dense):
    net = SequenceNet(kind, 2, 4, replace(SMALL, dense=dense), context=3).eval()
    inputs = torch.randn(5, 10, 2, requires_grad=True), torch.randn(5, 3, requires_grad=True)
    net(inputs[0], context=inputs[1]).square().sum().backward()
    assert all((one.grad != 0).all() for one in inputs)
    assert all(weight.grad.any() for weight in net.parameters())


def test_luong_attention_follows_its_formula():
    layer, query, states = LuongAttention(4, 3), torch.randn(1, 1, 4), torch.randn(1, 6, 4)
    score, combine = (one.weight.detach().numpy() for one in (layer.score, layer.combine))
    last, each = query[0, 0].numpy(), states[0].numpy()
    weights = np.exp(each @ score @ last)
    wanted = np.tanh(combine @ np.concatenate([weights / weights.sum() @ each, last]))
    np.testing.assert_allclose(layer(query, states).detach()[0, 0], wanted, atol=1e-6)


@pytest.mark.parametrize("kind", ["lstm", "transformer"])
def test_the_decoder_attends_anew_at_each_output(kind):
    net, inputs = EncoderDecoder(kind, 2, 5, 7, SMALL), (torch.randn(2, 10, 2), torch.randn(2, 3, 5))
    weights = probe.attention(net, lambda: net(*inputs))
    assert net(*inputs).shape == (2, 3, 7) and weights.shape == (2, 3, 4)
    torch.testing.assert_close(weights.sum(-1), torch.ones(2, 3))
    assert not torch.equal(weights[:, 0], weights[:, 1])


def test_the_summary_lists_layers_in_order_with_their_counts():
    net = SequenceNet("attention", 9, 1, NetSettings(layers=(32,), dense=128))
    summary = probe.summarize(net, lambda: net(torch.zeros(1, 10, 9)))
    assert [(one.name, one.shape, one.parameters) for one in summary.layers if one.parameters] == [
        ("encoder.lstm1", (10, 32), 4 * 32 * (9 + 32 + 2)),
        ("attention.score", (1, 32), 32 * 32),
        ("attention.combine", (1, 128), 64 * 128),
        ("output", (1,), 129),
    ]
    assert repr(summary).endswith("14,849")


def test_activations_join_batches_without_dropout_and_leave_no_hook():
    net, steps = SequenceNet("lstm", 2, 4, SMALL).train(), torch.randn(5, 6, 2)
    found = probe.activations(net, lambda: [net(part) for part in steps.split(2)], "output")
    torch.testing.assert_close(found, net.eval()(steps))
    assert not net.output._forward_hooks
    with pytest.raises(InputError, match=r"Did you mean 'encoder\.lstm"):
        probe.activations(net, lambda: net(steps), "encoder.lstm")
