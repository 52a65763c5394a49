import json
import os
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest

from appraiser import AppraiserError
from appraiser.curate import Choices
from appraiser.datasets.export import SPLIT_FILES, SPLITS
from appraiser.datasets.recipe import Recipe, prompts_for
from appraiser.jobs.curate import FILES, curate
from appraiser.jobs.inspect import inspect


@pytest.fixture
def shop_file(shop, tmp_path):
    shop.write_csv(tmp_path / "shop.csv")
    return tmp_path / "shop.csv"


@pytest.fixture(scope="module")
def shelves(shop, tmp_path_factory):
    """Thirty files, and so thirty shards, in which every listing comes three times."""
    folder = tmp_path_factory.mktemp("shelves")
    for number, part in enumerate(pl.concat([shop] * 3).iter_slices(60)):
        part.write_ndjson(folder / f"{number:02}.jsonl")
    return folder


@pytest.fixture(scope="module")
def reference(shelves, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    curate([shelves], folder, Choices(), Recipe())
    return folder


def items(folder):
    return pl.concat(pl.read_parquet(folder / f"{name}.parquet").with_columns(split=pl.lit(name)) for name in SPLITS)


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def same_files(one, other):
    return all((one / name).read_bytes() == (other / name).read_bytes() for name in (*SPLIT_FILES, "dataset.json"))


def test_inspect_prints_json_and_a_summary(cli, shop, tmp_path):
    table = shop.with_columns(pl.col("price").alias("[red]list price"), price=pl.col("price").shift(10))
    table.write_csv(tmp_path / "shop.csv")
    found = json.loads(cli("inspect", tmp_path / "shop.csv", "--json").stdout)
    assert (found["target"], found["task"], found["rows_read"], found["rows_used"]) == ("price", "price", 600, 590)
    assert found["median"] == pytest.approx(table["price"].median())
    assert (found["columns"]["[red]list price"], found["dropped_rows"]) == ("leak", {"no price": 10})
    shown = cli("inspect", tmp_path / "shop.csv").stdout
    assert all(part in shown for part in ("[red]list price", "another price", "no price", "median", "█"))
    assert "Did you mean 'price'" in cli("inspect", tmp_path / "shop.csv", "--target", "prise", status=2).stderr


def test_inspect_counts_every_shard_though_it_decides_on_a_sample(shop, tmp_path):
    for number, part in enumerate(shop.sort("category").iter_slices(20)):
        (part.drop("price") if number == 7 else part).write_ndjson(tmp_path / f"{number:02}.jsonl")
    found = inspect([tmp_path], Choices()).to_json()
    assert (found["rows_read"], found["rows_used"], found["columns"]["category"]) == (600, 580, "category")
    assert inspect([tmp_path], Choices(where="source_file = '13.jsonl'")).tally.rows_used == 20


def test_a_second_currency_outside_the_sample_is_refused(shop, tmp_path):
    for number, part in enumerate(shop.iter_slices(20)):
        sign = "€" if number == 7 else "£"
        part.with_columns(price=pl.format(sign + "{}", "price")).write_csv(tmp_path / f"{number:02}.csv")
    with pytest.raises(AppraiserError, match="£ in 580 rows, € in 20 rows"):
        inspect([tmp_path], Choices())


def test_the_files_of_a_split_agree(reference):
    table, description = (
        pl.read_parquet(reference / "test.parquet"),
        json.loads((reference / "dataset.json").read_text()),
    )
    pairs, chats = lines(reference / "test.jsonl"), lines(reference / "test.chat.jsonl")
    assert len(table) == len(pairs) == len(chats) == description["splits"]["test"] == 180
    asked = f"How much does this cost to the nearest dollar?\n\n{table['text'][0]}"
    answer = f"{round(table['price'][0])}.00"
    assert pairs[0] == {"prompt": f"{asked}\n\nPrice is $", "completion": answer}
    assert [tuple(turn.values()) for turn in chats[0]["messages"]] == [
        ("user", asked),
        ("assistant", f"Price is ${answer}"),
    ]
    assert prompts_for(table, description) == [pair["prompt"] for pair in pairs]


def test_the_recipe_is_stored_under_the_released_keys(reference):
    assert list(json.loads((reference / "dataset.json").read_text())["recipe"]) == [
        *("min_price", "max_price", "min_chars", "max_chars", "min_tokens", "max_tokens", "tokenizer", "balance"),
        *("bucket_width", "balance_below", "dominant_weight", "currency", "split", "validation_share", "test_share"),
        "seed",
    ]


def test_a_change_to_a_preset_is_checked():
    with pytest.raises(AppraiserError, match="--min-price 2000 is above"):
        Recipe.preset("course", min_price=2000)


def test_a_raw_table_gets_the_prompts_of_the_dataset(reference, shop):
    written = {pair["prompt"] for name in SPLITS for pair in lines(reference / f"{name}.jsonl")}
    assert set(prompts_for(shop, json.loads((reference / "dataset.json").read_text()))) == written


def test_duplicates_in_different_shards_share_a_split(reference):
    assert items(reference).group_by("title").agg(pl.n_unique("split"))["split"].max() == 1


def test_filters_scrubbing_and_the_budget(cli, shop, tmp_path):
    details = {"Batteries Required?": "No", "Item model number": "X1", "Fits": "[AB1234567] 5000mAh, only $5"}
    table = shop.with_columns(
        details=pl.Series([details, {"Fits": "all"}] * 300),
        description=pl.when(pl.col("year") > 2002).then(pl.col("description").str.head(80)),
    )
    table.write_ndjson(tmp_path / "shop.jsonl")
    limits = "--min-price", 30, "--max-price", 500, "--min-chars", 120, "--max-tokens", 23
    cli("curate", tmp_path / "shop.jsonl", "-o", tmp_path / "out", *limits)
    written, in_range = items(tmp_path / "out"), table.filter(pl.col("price").is_between(30, 500))
    assert set(written["title"]) == set(in_range.filter(pl.col("year") > 2002)["title"])
    assert written["text"].str.count_matches(r"\S+").max() == 23
    assert written["text"].str.contains("Fits: 5000mAh, only").any()
    assert not written["text"].str.contains(r"Batteries|model number|AB1234567|[\[$]").any()
    assert json.loads((tmp_path / "out" / "dataset.json").read_text())["dropped_rows"] == {
        "price below 30": (table["price"] < 30).sum(),
        "price above 500": (table["price"] > 500).sum(),
        "text under 120 characters": (in_range["year"] <= 2002).sum(),
    }


def test_a_tokenizer_sets_the_budget(shop_file, tmp_path):
    tokenizers = pytest.importorskip("tokenizers")
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.train([str(shop_file)], tokenizers.trainers.BpeTrainer(vocab_size=200, show_progress=False))
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    curate([shop_file], tmp_path / "out", Choices(), Recipe(tokenizer=str(tmp_path), max_tokens=40))
    assert {len(tokenizer.encode(text)) for text in items(tmp_path / "out")["text"]} == {40}


def test_balance_caps_cheap_buckets_and_thins_the_dominant_category(shop, tmp_path):
    row = pl.int_range(600)
    table = shop.with_columns(
        price=pl.when(row < 400).then(9.99).otherwise(300),
        category=pl.when(row % 4 > 0).then(pl.lit("cars")).otherwise(pl.lit("toys")),
    )
    table.write_csv(tmp_path / "shop.csv")
    for name, seed in (("a", 0), ("b", 1)):
        curate([tmp_path / "shop.csv"], tmp_path / name, Choices(), Recipe(balance=80, balance_below=240, seed=seed))
    written = items(tmp_path / "a")
    assert dict(written["price"].value_counts().iter_rows()) == {9.99: 80, 300: 200}
    assert (written.filter(price=9.99)["category"] == "toys").mean() > 0.45
    assert set(written["title"]) != set(items(tmp_path / "b")["title"])


def test_labels_make_a_dataset_and_users_text_stays_text_on_the_card(shop, tmp_path):
    table = shop.select("description", label=pl.format("<script>{}</script>", "category"))
    table.with_columns(pl.int_range(600).mod(7).alias("<img src=x>")).write_csv(tmp_path / "reviews.csv")
    curate([tmp_path / "reviews.csv"], tmp_path / "out", Choices(), Recipe(balance=50))
    assert items(tmp_path / "out")["label"].value_counts()["count"].to_list() == [50] * 3
    assert "<img src=x>" not in (tmp_path / "out" / "card.html").read_text(encoding="utf-8")
    assert r"\<img src=x\>" in (tmp_path / "out" / "README.md").read_text(encoding="utf-8")


def test_nothing_of_the_users_is_overwritten(shop_file, reference, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(AppraiserError, match="not from `curate`"):
        curate([shop_file], tmp_path, Choices(), Recipe())
    with pytest.raises(AppraiserError, match="is an input"):
        curate([reference / "train.parquet"], reference, Choices(), Recipe())
    with pytest.raises(AppraiserError, match=r"No item is left.*price above 1: 600"):
        curate([shop_file], tmp_path / "out", Choices(), Recipe(max_price=1))
    assert (tmp_path / "README.md").read_text() == "mine"
    assert {path.name for path in tmp_path.iterdir()} == {"README.md", "shop.csv"}


def test_a_killed_run_leaves_no_dataset_and_a_rerun_resumes(cli, shelves, reference, tmp_path):
    command = [sys.executable, "-m", "appraiser", "curate", shelves, "-o", tmp_path / "out", "--jobs", "1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob(".out.shards/*/000002.arrow")):
            time.sleep(0.002)
        process.send_signal(signal.SIGKILL)
    assert not (tmp_path / "out" / "dataset.json").exists()
    assert "finished shards" in cli("curate", shelves, "-o", tmp_path / "out").stderr
    assert same_files(tmp_path / "out", reference)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


class Hub(BaseHTTPRequestHandler):
    """The requests of an upload, answered as the Hub answers them."""

    def do_GET(self):
        if self.headers["Authorization"] == "Bearer revoked":
            return self.send_error(401)
        if "whoami" in self.path:
            role = "read" if self.headers["Authorization"] == "Bearer read-only" else "write"
            return self.reply({"name": "me", "auth": {"accessToken": {"role": role}}})
        return self.reply({"id": "me/shop", "private": self.server.is_private})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests[self.path] = body
        address = f"http://127.0.0.1:{self.server.server_port}/datasets/me/shop"
        if "preupload" in self.path:
            paths = [file["path"] for file in json.loads(body)["files"]]
            self.reply({"files": [{"path": path, "uploadMode": "regular", "shouldIgnore": False} for path in paths]})
        else:
            self.reply({"url": address, "commitUrl": f"{address}/commit/{'a' * 40}", "commitOid": "a" * 40})

    def reply(self, answer):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


@pytest.fixture
def hub(tmp_path):
    pytest.importorskip("huggingface_hub")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.is_private = {}, True
        server.environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGG"))}
        server.environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "hf")}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_push_needs_a_token_and_is_private(cli, hub, shop_file, tmp_path):
    command = "curate", shop_file, "-o", tmp_path / "out", "--push", "me/shop"
    assert "HF_TOKEN" in cli(*command, env=hub.environment, status=2).stderr
    for token, cause in {"revoked": "Invalid user token", "read-only": "may only read"}.items():
        assert cause in cli(*command, env=hub.environment | {"HF_TOKEN": token}, status=2).stderr
    assert not (tmp_path / "out").exists()

    signed_in, commit = hub.environment | {"HF_TOKEN": "made-up"}, "/api/datasets/me/shop/commit/main"
    hub.is_private = False
    assert "--public" in cli(*command, env=signed_in, status=2).stderr
    assert commit not in hub.requests

    hub.is_private = True
    cli(*command, env=signed_in)
    created = json.loads(hub.requests["/api/repos/create"])
    assert created.get("private") or created["visibility"] == "private"
    assert {json.loads(line)["value"].get("path") for line in hub.requests[commit].splitlines()} == {None, *FILES}
