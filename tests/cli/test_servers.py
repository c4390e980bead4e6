from pathlib import Path


def test_serve_gets_the_model_and_listens_on_loopback_by_default(meshline, model, monkeypatch):
    calls = []
    monkeypatch.setattr("pipeline.cli.serve.serve", lambda *given: calls.append(given))
    assert meshline("serve", "--model", model).status == 0
    assert [(indexer.model.folder, *rest) for indexer, *rest in calls] == [
        (model.resolve(), "127.0.0.1", 8000, None)
    ]
    assert meshline("serve", "-m", "runs").failed_with("runs does not exist")


def test_scheduler_gets_its_options(meshline, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "pipeline.cli.scheduler.serve_scheduler", lambda *given: calls.append(given)
    )
    meshline("scheduler")
    meshline("scheduler", "--port", 0, "--state", "saved")
    assert calls == [(8082, "127.0.0.1", None), (0, "127.0.0.1", Path("saved"))]
    assert meshline("scheduler", "--port", 70000).failed_with("from 0 to 65535")
