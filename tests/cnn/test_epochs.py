import numpy as np
import pytest

from tasks.members.convolution.epochs import Curve, run_epochs
from tests.cnn.trainers import DEVICES, SETTINGS, Killed, stopping_at, trainer_of

MAX_EPOCHS, PATIENCE = 9, 2


def train(networks, scratch, device="cpu", stop_at=2.0):
    """The results, and the epochs that this call ran."""
    with stopping_at(stop_at) as notes:
        return run_epochs(
            trainer_of(networks, device), 8, MAX_EPOCHS, PATIENCE, [0], scratch
        ), notes


def assert_same(results, expected):
    for (arrays, curve), (expected_arrays, expected_curve) in zip(results, expected, strict=True):
        assert curve == expected_curve
        np.testing.assert_equal(arrays, expected_arrays)


@pytest.mark.parametrize("device", DEVICES)
def test_networks_train_together_as_they_do_alone(device, tmp_path):
    together, _ = train([0, 1, 2, 3], tmp_path, device)
    assert len({len(curve.loss) for _, curve in together}) > 1
    for network, (arrays, curve) in enumerate(together):
        [(alone, alone_curve)], _ = train([network], tmp_path / str(network))
        assert curve.best_epoch == alone_curve.best_epoch
        assert len(curve.loss) == min(MAX_EPOCHS, curve.best_epoch + PATIENCE)
        assert curve.loss == pytest.approx(alone_curve.loss, abs=1e-5)
        assert curve.validation_f == pytest.approx(alone_curve.validation_f)
        np.testing.assert_allclose(arrays["weights"], alone["weights"], atol=1e-5)


@pytest.mark.parametrize("networks", [[0], [0, 1, 2, 3]])
def test_an_interrupted_run_resumes_to_the_same_bytes(networks, tmp_path):
    expected, all_epochs = train(networks, tmp_path / "whole")
    last = len(all_epochs)
    with pytest.raises(Killed):
        train(networks, tmp_path, stop_at=(last - 0.5) / MAX_EPOCHS)
    resumed, epochs = train(networks, tmp_path)
    assert epochs == {f"epoch {last}"}
    assert_same(resumed, expected)
    finished, epochs = train(networks, tmp_path)
    assert not epochs
    assert_same(finished, expected)


def test_short_epochs_draw_other_citations_each_time(tmp_path, monkeypatch):
    trainer = trainer_of([0], settings=SETTINGS.model_copy(update={"epoch_size": 20}))
    step, steps = trainer.step, {}

    def watched(number, rows):
        steps[number] = rows.tolist()
        return step(number, rows)

    monkeypatch.setattr(trainer, "step", watched)
    run_epochs(trainer, 8, 2, 2, [0], tmp_path)
    assert [len(steps[number]) for number in range(1, 7)] == [8, 8, 4] * 2
    first, second = ({*steps[at], *steps[at + 1], *steps[at + 2]} for at in (1, 4))
    assert len(first) == len(second) == 20 < len(first | second)


def test_a_damaged_epoch_is_trained_again(tmp_path):
    expected, _ = train([0], tmp_path / "whole")
    with pytest.raises(Killed):
        train([0], tmp_path, stop_at=1.5 / MAX_EPOCHS)
    [weights] = tmp_path.glob("checkpoints/*/filters-weights.npy")
    weights.write_bytes(weights.read_bytes()[:-4] + b"oops")
    assert_same(train([0], tmp_path)[0], expected)


def test_the_best_epoch_has_the_best_f_and_then_the_least_loss():
    assert Curve([1] * 3, [0.2, 0.5, 0.4], [0.3, 0.9, 0.1]).best_epoch == 2
    assert Curve([1] * 3, [0, 0, 0], [0.3, 0.2, 0.25]).best_epoch == 2
