import pytest
import torch

from seqcast.nets.classic import ClassicNet, ClassicShape


@pytest.mark.parametrize("longest", [0, 5, 23, 24])
def test_training_skips_padding_and_gets_the_same_output_and_gradients(longest):
    torch.manual_seed(longest)
    net, steps = ClassicNet(5, 24, 3, ClassicShape(dropout=0.0)), torch.rand(3, 24, 5)
    for track, length in zip(steps, (longest, longest // 2, longest // 3), strict=True):
        track[length // 2 : 24 - (length + 1) // 2] = 0

    def run(training):
        output = net.train(training)(steps)
        return output, *torch.autograd.grad(output.square().sum(), [*net.parameters()])

    torch.testing.assert_close(run(True), run(False), rtol=1e-3, atol=1e-4)
