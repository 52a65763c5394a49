"""What hosted services do besides answering, as a scripted server imitates it."""

import hashlib
import json
from itertools import count

import pytest

import appraiser
from appraiser import AppraiserError
from appraiser.curate import Choices
from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.test import score_file
from appraiser.llm import Settings, read_label, read_price
from appraiser.llm.endpoint import Endpoint

TAGS = [
    *((f"<{name}>", f"</{name}>") for name in ("think", "Thinking", "thought", "reasoning", "seed:think")),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
]


def ask(prompts, **settings):
    with Endpoint(Settings("scripted", **settings)) as endpoint:
        return endpoint.ask(prompts)


@pytest.mark.parametrize(("opens", "closes"), TAGS)
def test_thoughts_are_never_the_answer(opens, closes):
    thought = "Similar ones cost $10."
    assert read_price(f"{opens}{thought}{closes}45") == 45
    assert read_price(f"{thought}{closes}$45") == 45
    assert read_price(f"$45 {opens}{thought}{closes}") == 45
    assert read_price(f"{opens}{thought}") is None
    assert read_price(f"{opens}{thought}{closes}") is None
    assert read_label(f"{opens}new{closes}used", ["new", "used"]) == "used"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"error": {"code": 502, "message": "Provider went away"}}, "Provider went away"),
        ({"error": "Provider went away"}, "Provider went away"),
        ({"choices": [{"message": {"content": ""}, "error": {"message": "Provider went away"}}]}, "Provider went away"),
        ({"choices": [{"message": {"content": "About $12"}, "finish_reason": "error"}]}, "broke off"),
    ],
)
def test_an_error_inside_a_200_is_retried_reported_and_not_cached(server, caplog, body, words):
    server.script = lambda prompt: (200, body, {}) if prompt == "lamp" else "$5"
    replies = ask(["mug", "lamp"], retries=1)
    assert (replies.texts, replies.unreached, replies.usage["failed_requests"]) == (["$5", ""], [1], 1)
    assert server.prompts.count("lamp") == 2
    assert words in caplog.text
    server.script = lambda prompt: "$125"
    assert ask(["mug", "lamp"]).texts == ["$5", "$125"]


@pytest.mark.parametrize("status", [429, 200])
def test_a_rate_limit_uses_up_no_retries(server, status):
    calls = count()
    server.script = lambda prompt: server.error(status, code=429) if next(calls) < 2 else prompt
    assert ask(["a", "b", "c"], retries=0, concurrency=1).texts == ["a", "b", "c"]


@pytest.mark.parametrize("retry_after", ["86400", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_limit_that_outlasts_the_wait_stops_all_requests(server, caplog, retry_after):
    server.script = lambda prompt: "$5" if prompt == "a" else server.error(429, headers={"Retry-After": retry_after})
    assert ask(list("abcdef"), concurrency=1).unreached == [1, 2, 3, 4, 5]
    assert server.prompts == ["a", "b"]
    assert "max_wait" in caplog.text


def test_a_limit_that_never_lifts_ends_the_run(server):
    server.script = lambda prompt: server.error(429, "Slow down")
    with pytest.raises(AppraiserError, match=r"Slow down.*max_wait=1 "):
        ask(list("abcdef"), max_wait=1)


def test_rows_that_never_reached_the_model_are_left_out_for_every_predictor(server, tmp_path):
    catalogue(100).write_csv(file := tmp_path / "shop.csv")
    calls = count()
    server.script = lambda prompt: "$20" if next(calls) < 12 else server.error(429)
    llm = Settings("scripted", concurrency=1, max_wait=0)
    results = score_file([str(file)], Choices(), llm=llm, size=15, output=tmp_path / "scores")
    board = json.loads((tmp_path / "scores" / "leaderboard.json").read_text())
    entry = next(entry for entry in board["models"] if entry["name"] == "scripted")
    assert (board["rows"], len(results.table), entry["failures"], entry["unreached_rows"]) == (12, 12, 0, 3)
    assert entry["mae"] == pytest.approx(abs(results.test_set.truth[:12] - 20).mean())

    calls = count()
    fitted = appraiser.fit(file, llm=Settings("other", concurrency=1, max_wait=0), output=tmp_path / "model")
    assert {(len(entry.guesses), entry.failures) for entry in fitted.leaderboard.entries} == {(12, 0)}
    assert fitted.findings.appraisal["estimate"].to_list() == fitted.leaderboard["appraiser"].guesses.tolist()
    assert fitted.findings.test.targets.to_list() == fitted.leaderboard.truth.tolist()


def test_thoughts_are_billed_and_the_token_limit_is_named(server, caplog):
    _, body, _ = server.completion("", finish_reason="length")
    body["usage"] = {"prompt_tokens": 100, "completion_tokens": 4, "total_tokens": 904}
    server.script = lambda prompt: (200, body, {})
    for _ in ("fresh", "cached"):
        caplog.clear()
        assert ask(["lamp"], rates=(0.3, 2.5)).usage["cost_per_1000"] == pytest.approx(2.04)
        assert "1 replies ran into the token limit" in caplog.text


def test_a_reply_cached_by_the_first_release_is_used(server, tmp_path):
    digest = hashlib.sha256(json.dumps([[f"{server.url}/", "scripted", {}], "lamp"]).encode()).hexdigest()
    (tmp_path / digest[:2]).mkdir()
    (tmp_path / digest[:2] / f"{digest[2:]}.json").write_text(
        '{"text": "$7", "prompt_tokens": 100, "completion_tokens": 5, "seconds": 0.5}'
    )
    assert ask(["lamp"], cache=tmp_path).texts == ["$7"]


def test_moderated_listings_are_counted_failures_but_a_forbidden_key_is_not(server):
    flagged = server.error(403, "Refused", metadata={"reasons": ["violence"], "flagged_input": "axe"})
    server.script = lambda prompt: "$5" if prompt == "mug" else flagged
    replies = ask([*"abcdef", "mug"], concurrency=1)
    assert (replies.texts, replies.unreached, len(server.requests)) == ([""] * 6 + ["$5"], [], 7)
    server.script = lambda prompt: server.error(403, "Key limit exceeded")
    with pytest.raises(AppraiserError, match="OPENAI_API_KEY"):
        ask(["mug", "lamp"])
