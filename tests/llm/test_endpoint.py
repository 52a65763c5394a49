import logging
import os
import signal
import socket
import threading
import time

import pytest

from appraiser import AppraiserError
from appraiser.llm import Settings
from appraiser.llm.endpoint import Endpoint

MANY = [f"item {number}" for number in range(60)]


def ask(prompts, model="scripted", **settings):
    with Endpoint(Settings(model, **settings)) as endpoint:
        endpoint.announce(prompts)
        return endpoint.ask(prompts)


def test_replies_keep_their_order_and_requests_carry_only_what_was_asked(server):
    server.script = str.upper
    assert ask(MANY).texts == [prompt.upper() for prompt in MANY]
    assert {tuple(sorted(request)) for request in server.requests} == {("messages", "model")}
    ask(["lamp"], parameters={"temperature": 0})
    assert server.requests[-1]["temperature"] == 0


def test_concurrency_is_used_and_bounded(server):
    together, in_flight, peaks = threading.Barrier(3, timeout=10), [], []

    def script(prompt):
        in_flight.append(prompt)
        together.wait()
        peaks.append(len(in_flight))
        in_flight.remove(prompt)
        return "$1"

    server.script = script
    ask(MANY[:12], concurrency=3)
    assert max(peaks) == 3


def test_nothing_is_paid_for_twice(server, caplog):
    caplog.set_level(logging.INFO, "appraiser")
    first = ask(["a", "b", "a"], rates=(2, 10))
    again = ask(["a", "b", "c"], rates=(2, 10))
    assert sorted(server.prompts) == ["a", "b", "c"]
    assert "1 requests with about" in caplog.text
    assert first.usage["paid"] == pytest.approx(2 * 0.00025)
    assert again.usage == pytest.approx(
        {
            "requests": 1,
            "failed_requests": 0,
            "cached": 2,
            "prompt_tokens": 300,
            "completion_tokens": 15,
            "cost_per_1000": 0.25,
            "paid": 0.00025,
        }
    )
    assert again.seconds > first.seconds


def test_the_cache_tells_models_and_parameters_apart_and_survives_damage(server, tmp_path):
    ask(["a"], cache=tmp_path / "replies")
    next((tmp_path / "replies").rglob("*.json")).write_text("{")
    for settings in ({}, {"model": "other"}, {"parameters": {"seed": 1}}):
        assert ask(["a"], cache=tmp_path / "replies", **settings).usage["requests"] == 1


def test_a_rate_limit_is_waited_out_and_a_server_error_retried(server):
    responses = iter([server.error(429, headers={"Retry-After": "1"}), server.error(500), "$7"])
    times = []
    server.script = lambda prompt: times.append(time.monotonic()) or next(responses)
    assert ask(["lamp"]).texts == ["$7"]
    assert times[1] - times[0] >= 1


def test_failed_rows_are_counted_and_only_they_are_sent_again(server):
    faults = {
        "hangs": server.hang,
        "breaks": lambda: server.error(500),
        "too long": lambda: server.error(400, code="context_length_exceeded"),
        "garbled": lambda: (200, b"<html>", {"Content-Type": "text/html"}),
    }
    server.script = lambda prompt: faults[prompt]() if prompt in faults else "$5"
    ask(["fine"])  # so that only failures race the timeout
    replies = ask(["fine", *faults], timeout=1, retries=0)
    assert replies.texts == ["$5", "", "", "", ""]
    assert replies.usage["failed_requests"] == 4
    server.script = lambda prompt: "$6"
    assert ask(["fine", *faults]).texts == ["$5", "$6", "$6", "$6", "$6"]


def test_odd_successes(server):
    responses = {
        "null": server.completion(None),
        "refusal": server.completion(None, refusal="I cannot help with 3 items."),
        "cut off": server.completion("About $12", finish_reason="length"),
        "in parts": server.completion([{"type": "thinking"}, {"type": "text", "text": "$4"}], counts=False),
    }
    server.script = responses.get
    replies = ask(list(responses), rates=(1, 1))
    assert replies.texts == ["", "", "About $", "$4"]
    assert "cost_per_1000" not in replies.usage, "a server that counts no tokens is not free"


@pytest.mark.parametrize(
    ("status", "fields", "advice"),
    [
        (401, {"code": "invalid_api_key"}, "Check OPENAI_API_KEY"),
        (404, {"code": "model_not_found"}, "model's name"),
        (429, {"code": "insufficient_quota"}, "credit"),
        (400, {"param": "temperature"}, "Leave out the parameter temperature"),
    ],
)
def test_a_hopeless_request_ends_the_run_at_once(server, status, fields, advice):
    key = os.environ["OPENAI_API_KEY"]
    server.script = lambda prompt: server.error(status, f"Refused {key}", **fields)
    with pytest.raises(AppraiserError, match=rf"answered {status}: Refused \[key\].*{advice}"):
        ask(MANY, concurrency=1, parameters={"temperature": 0})
    assert len(server.requests) == 1


def test_a_server_that_fails_every_row_is_not_asked_about_them_all(server):
    server.script = lambda prompt: server.error(400, "This server is pinned to another model")
    with pytest.raises(AppraiserError, match="pinned to another model"):
        ask(MANY, concurrency=1)
    assert len(server.requests) < 10


def test_a_run_that_ends_early_keeps_its_replies(server):
    server.script = lambda prompt: "$1" if prompt < "c" else server.error(429, code="insufficient_quota")
    with pytest.raises(AppraiserError):
        ask(["a", "b", "c"], concurrency=1)
    server.script = lambda prompt: "$2"
    assert ask(["a", "b", "c"]).texts == ["$1", "$1", "$2"]


@pytest.mark.skipif(signal.getsignal(signal.SIGINT) is signal.SIG_IGN, reason="background jobs ignore Ctrl-C")
def test_an_interrupted_run_keeps_the_reply_that_was_in_flight(server):
    def interrupt(prompt):
        time.sleep(0.1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(1)
        return "$1"

    server.script = interrupt
    with pytest.raises(KeyboardInterrupt):
        ask(["a", "b"], concurrency=1)
    server.script = lambda prompt: "$2"
    assert ask(["a", "b"]).texts == ["$1", "$2"]


def test_a_server_that_is_down_is_named(server):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(AppraiserError, match=r"Cannot reach 127\.0\.0\.1"):
            ask(MANY, base_url=f"http://127.0.0.1:{silent.getsockname()[1]}/v1", retries=0)


def test_a_local_server_needs_no_key_but_does_need_a_whole_address(server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert ask(["lamp"]).texts == ["$20"]
    with pytest.raises(AppraiserError, match="must look like"):
        Endpoint(Settings("scripted", base_url=server.url.removeprefix("http://")))
