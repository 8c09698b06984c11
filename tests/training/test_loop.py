import json
from dataclasses import replace

import pytest
import torch

from seqcast import InputError
from seqcast.training import progress
from seqcast.training.device import choose_device, seeded
from seqcast.training.history import History
from seqcast.training.loop import Lesson, train
from seqcast.training.optimizers import make_optimizer
from seqcast.training.settings import TrainingSettings

CPU = torch.device("cpu")
RAW = TrainingSettings(learning_rate=0.01, batch=4, steps=400, check_every=10, averaging=0)


def pull(settings, validation_goal=None, breaks_at=None):
    """Train one weight from 0 toward 2. Returns it, the history, and the batches that were drawn."""
    batches = []

    def batch_loss(rows):
        batches.append(rows.tolist())
        return (net.weight.sum() - 2).square() * (torch.nan if len(batches) == breaks_at else 1)

    validation = None if validation_goal is None else lambda: abs(net.weight.item() - validation_goal)
    with seeded(0, CPU):
        net = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(net.weight)
        history = train(net, Lesson("pulling", 10, batch_loss, validation), settings)
    assert not net.training
    return net.weight.item(), history, batches


def test_it_stops_early_and_keeps_the_best_weights():
    weight, history, _ = pull(RAW, validation_goal=0.5)
    assert weight == pytest.approx(0.5, abs=0.01)
    assert (history.best_step, history.steps[-1]) == (50, 80)
    assert History.from_json(json.loads(json.dumps(history.to_json()))) == history


def test_training_that_only_harms_keeps_the_start():
    weight, history, _ = pull(RAW, validation_goal=-1)
    assert (weight, history.best_step) == (0, 0)


def test_without_patience_it_trains_to_the_end_and_keeps_the_last_weights():
    weight, history, _ = pull(replace(RAW, patience=0), validation_goal=0.5)
    assert weight == pytest.approx(2, abs=0.05)
    assert (history.best_step, len(history.validation_loss)) == (400, 40)


def test_each_epoch_sees_every_sample_once_and_ends_in_a_check():
    _, history, batches = pull(replace(RAW, epochs=2))
    first, second = ([row for batch in epoch for row in batch] for epoch in (batches[:3], batches[3:]))
    assert sorted(first) == sorted(second) == list(range(10)) and first != second
    assert (history.steps, history.validation_loss) == ((3, 6), ())


def test_divergence_is_recorded_and_the_last_sound_weights_stay():
    weight, history, _ = pull(RAW, breaks_at=25)
    assert history.diverged and history.best_step == 20
    assert weight == pull(replace(RAW, steps=20))[0]


def test_averaged_weights_trail_the_raw_ones():
    raw, averaged = (pull(replace(RAW, steps=50, averaging=decay))[0] for decay in (0, 0.98))
    assert 0.8 * raw < averaged < raw


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("adamw", lambda weights: torch.optim.AdamW(weights, 0.01, weight_decay=0.01)),
        ("adam", lambda weights: torch.optim.Adam(weights, 0.01)),
        ("rmsprop", lambda weights: torch.optim.RMSprop(weights, 0.01, alpha=0.9, eps=1e-7)),
        ("sgd", lambda weights: torch.optim.SGD(weights, 0.01, momentum=0.9)),
    ],
)
def test_optimizers_step_as_torchs_classes_do(name, reference):
    ours, theirs = (torch.tensor([1.0, -3.0], requires_grad=True) for _ in range(2))
    update, optimizer = make_optimizer([ours], replace(RAW, optimizer=name)), reference([theirs])
    for _ in range(20):
        update([ours.detach().sin()])
        theirs.grad = theirs.detach().sin()
        optimizer.step()
    torch.testing.assert_close(ours, theirs)


def test_seeding_repeats_and_gives_the_callers_state_back():
    state = torch.get_rng_state()
    assert pull(replace(RAW, steps=9)) == pull(replace(RAW, steps=9))
    assert torch.equal(state, torch.get_rng_state())


def test_progress_goes_only_to_a_listener(capfd):
    heard = []
    with progress.listener.set(lambda *report: heard.append(report)):
        pull(replace(RAW, steps=20))
    pull(replace(RAW, steps=20))
    assert heard == [("pulling", 10, 20), ("pulling", 20, 20)]
    assert capfd.readouterr() == ("", "")


def test_a_device_that_is_not_there_is_named():
    with pytest.raises(InputError, match=r"no device 'cuda:99'.*cpu"):
        choose_device("cuda:99")
