import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

import lifemask
from lifemask.cli import main
from lifemask.perception.framing import FACE_MARGIN
from lifemask.resources import ASSETS
from lifemask.training import echo, loop
from lifemask.training.data.regression import OwnSamples
from lifemask.training.networks.layers import Halving
from lifemask.training.networks.regressor import Regressor
from lifemask.training.regressor_task import SCHEDULES, RegressorTask

TINY = ["--start", "random", "--batch", "4", "--validation-size", "4"]


def settings(steps, optimiser="muon"):
    return loop.Settings(steps, 8, 0, optimiser, "random", False, False, False, 0, 1, 8)


def new_task(work, size="small", schedule="L3"):
    torch.manual_seed(0)
    return RegressorTask(OwnSamples(work), size, True, schedule)


def test_the_papers_network_has_its_size_and_trains(work, tmp_path):
    assert sum(map(torch.numel, Regressor("paper", True).parameters())) == pytest.approx(7.6e6, rel=0.01)
    task = new_task(work, "paper")
    loop.train(task, tmp_path, settings(3, "sgd"))
    parameters, _ = task.network(torch.zeros(2, 120, 120, 3, dtype=torch.uint8))
    assert parameters.shape == (2, 62)
    assert parameters[:, 12:].any() and parameters.isfinite().all()


@pytest.mark.parametrize("kernel", [3, 5])
def test_the_quick_gradient_is_the_true_one(kernel):
    layer = Halving(2, 2, kernel, 2, kernel // 2, groups=2, bias=False).double()
    maps = torch.randn(1, 2, 7, 8, dtype=torch.double, requires_grad=True)
    ours, true = (
        torch.autograd.grad(layer.train(quick)(maps).square().sum(), [maps, layer.weight]) for quick in (True, False)
    )
    torch.testing.assert_close(ours, true)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_each_schedule_pulls_towards_the_truth(work, schedule):
    task, rng = new_task(work, schedule=schedule), np.random.default_rng(0)
    batch = torch.utils.data.default_collate([task.example(rng, True, faces_only=True) for _ in range(8)])
    true = (batch["parameters"] - task.centre) / task.spread
    exact = task.losses((true, torch.zeros(8)), batch, 0)
    assert exact["vdc"] < 1e-9 and exact["NME %"] < 2
    for progress in (0, 1):
        error = torch.randn_like(true).requires_grad_()
        task.losses((true + error, torch.zeros(8)), batch, progress)["loss"].backward()
        assert ((error.grad * error).sum(1) > 0).all()


def test_an_interrupted_run_ends_where_an_unbroken_one_does(work, tmp_path, monkeypatch):
    (tmp_path / "other").mkdir()
    loop.train(unbroken := new_task(work), tmp_path / "other", settings(4))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        set_rate = loop.set_rate
        patch.setattr(loop, "set_rate", lambda ours, done, peak: set_rate(ours, done, peak) if done < 0.5 else 1 / 0)
        loop.train(new_task(work), tmp_path, settings(4))
    loop.train(resumed := new_task(work), tmp_path, settings(4))
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())


def test_a_timed_run_ends_early_and_stays_ended(work, tmp_path):
    for _ in range(2):
        loop.train(new_task(work), tmp_path, replace(settings(1000), minutes=1e-9))
        assert torch.load(tmp_path / "checkpoint.pt")["step"] == 2


def test_the_rate_scales_every_step(work, tmp_path):
    loop.train(task := new_task(work), tmp_path, replace(settings(2), rate=0))
    torch.testing.assert_close(list(task.parameters()), list(new_task(work).parameters()))


def test_echoes_are_recent_examples_with_their_own_labels(monkeypatch):
    monkeypatch.setattr(echo, "KEPT_BATCHES", 2)
    torch.manual_seed(0)
    fresh = [{"picture": numbers, "label": -numbers} for numbers in torch.arange(1, 301).reshape(100, 3)]
    batches = list(echo.echoed(fresh, 10, torch.device("cpu")))
    assert len(batches) == 100
    for newest, batch in zip(range(3, 301, 3), batches, strict=True):
        assert len(batch["picture"]) == 10 and (batch["label"] == -batch["picture"]).all()
        assert max(newest - 20, 0) < batch["picture"].min() and batch["picture"].max() <= newest
    assert len(torch.cat([batch["picture"] for batch in batches]).unique()) > 270


def test_training_can_go_on_from_the_shipped_regressor(work, head):
    loop.load_exported(task := new_task(work), ASSETS / "regressor.onnx")
    seen = head.views[0].observation
    picture = seen.face.box.scaled(FACE_MARGIN).cut(seen.photo, task.resolution)
    marks = task.eval()(torch.from_numpy(picture[None]))[0].detach().numpy()
    np.testing.assert_allclose(marks, seen.networks["regressor"](picture)[0], atol=1e-3)
    with pytest.raises(lifemask.LifemaskError, match="these settings"):
        loop.load_exported(task, ASSETS / "dense.onnx")


def test_two_processes_train_one_regressor(work):
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    command = ["-m", "--", "lifemask", "train", "regressor", work, "--name", "pair", "--steps", "3", *TINY]
    subprocess.run([*launch, *command], check=True, timeout=300)
    assert lifemask.load_networks(work / "pair")["regressor"].metadata["model"] == "Lifemask head"
    assert (work / "pair/regressor/curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_dense_network_trains_and_is_used(work, sample, head):
    assert main(["train", "dense", str(work), "--name", "mine", "--steps", "2", "--echo", "2", *TINY]) == 0
    assert b"site-packages" not in (work / "mine/dense.onnx").read_bytes()
    seen = (
        lifemask.reconstruct(sample, method="fast", networks=lifemask.load_networks(work / "mine")).views[0].observation
    )
    assert seen.dense.points.shape == (512, 2)
    assert np.abs(seen.dense.points - head.views[0].observation.dense.points).mean() > 5


def test_training_without_samples_says_what_to_do(tmp_path, capsys):
    assert main(["train", "dense", str(tmp_path)]) == 1
    assert "lifemask train label" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())
