import socket
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx
import pytest

from appraiser.server import run
from appraiser.server.workbench.problems import MOST_UPLOAD_BYTES


@pytest.fixture
def work(bench, files):
    return bench.add({"shop.csv": files["shop"]})


def test_only_the_assets_are_served_without_the_token(bench, work):
    with httpx.Client(trust_env=False) as stranger:
        for url in (bench.home, f"{bench.link}x", f"{work.url}/read/tables/rows", f"{work.url}/model/page/forms"):
            assert stranger.get(url).status_code == 401
        assert stranger.post(f"{work.url}/delete").status_code == 401
        assert stranger.get(httpx.URL(bench.link).join("/static/workbench.js")).status_code == 200


def test_the_token_becomes_a_cookie_that_other_ports_do_not_get(bench):
    cookie = httpx.get(bench.link, trust_env=False).headers["set-cookie"]
    path = httpx.URL(bench.home).path
    assert path != "/"
    assert {"HttpOnly", "SameSite=strict", f"Path={path}"} <= set(cookie.split("; "))
    assert httpx.URL(bench.link).params["token"] not in bench.home + cookie


@pytest.mark.parametrize(
    ("headers", "status"),
    [({"origin": "http://127.0.0.1:1"}, 403), ({"sec-fetch-site": "same-site"}, 403), ({"host": "shop.test"}, 400)],
)
def test_the_cookie_does_not_let_other_sites_in(bench, work, headers, status):
    assert bench.client.post(f"{work.url}/delete", headers=headers).status_code == status
    assert work.folder.exists()


def test_a_name_from_the_client_is_never_a_path(bench, files):
    work = bench.add({"../../-up*.csv": files["shop"]})
    assert [path.name for path in (work.folder / "listings").iterdir()] == ["up_.csv"]
    assert bench.client.get(f"{work.url}/read/outputs/work.json").status_code == 404
    work.post("read/files/remove", name="work.json")
    assert (work.folder / "work.json").exists()


def test_a_bad_or_large_upload_is_refused_and_leaves_nothing(bench, tmp_path):
    before = set(bench.folder.iterdir())
    refused = bench.client.post(f"{bench.home}work", files={"files": ("photo.png", b"x")})
    assert "photo.png" in refused.json()["detail"]
    with (tmp_path / "large.csv").open("w+b") as large:
        large.truncate(MOST_UPLOAD_BYTES + 1)
        assert bench.client.post(f"{bench.home}work", files={"files": large}).status_code == 413
    assert set(bench.folder.iterdir()) == before


def test_deleting_removes_only_what_the_workbench_made(bench, work, files, tmp_path):
    work.post("compare/files", {"rival.csv": files["unclear"]})
    assert work.ending("compare") == "done"
    (work.folder / "listings" / "notes.txt").write_text("mine")
    (work.folder / "competitors").rename(tmp_path / "moved")
    (work.folder / "competitors").symlink_to(tmp_path / "moved")

    assert "files that you put in it" in work.post("delete").text
    assert {path.name for path in work.folder.rglob("*")} - {"rival.csv"} == {"listings", "notes.txt", "competitors"}
    assert (tmp_path / "moved" / "rival.csv").exists()


def test_a_users_file_is_not_written_over(work, files):
    (work.folder / "compared.csv").write_text("mine")
    work.post("compare/files", {"rival.csv": files["unclear"]})
    assert work.ending("compare") == "failed"
    assert (work.folder / "compared.csv").read_text() == "mine"


@pytest.mark.skipif(sys.platform != "linux", reason="BROWSER names a command here")
def test_the_browser_is_given_a_private_file_and_not_the_token(start, tmp_path):
    told = tmp_path / "told"
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {told}.part; mv {told}.part {told}\n')
    browser.chmod(0o700)
    with start(tmp_path / "work", BROWSER=str(browser)) as bench:
        while not told.exists():
            time.sleep(0.05)
        file = Path(url2pathname(urlsplit(told.read_text().strip()).path))
        assert bench.link in file.read_text()
        assert (file.stat().st_mode & 0o777, bench.folder.stat().st_mode & 0o777) == (0o600, 0o700)
    assert not file.exists()


def test_a_busy_port_gives_way_to_a_free_one_unless_it_was_asked_for(monkeypatch, tmp_path):
    ports = []
    monkeypatch.setattr(run.signal, "signal", lambda *_: None)
    monkeypatch.setattr(run, "_serve", lambda app, listener: ports.append(listener.getsockname()[1]))
    with socket.create_server(("127.0.0.1", 0)) as busy:
        monkeypatch.setattr(run, "USUAL_PORT", taken := busy.getsockname()[1])
        run.run_workbench(tmp_path, "127.0.0.1", None, None, opens_browser=False)
        with pytest.raises(OSError, match="in use"):
            run.run_workbench(tmp_path, "127.0.0.1", taken, None, opens_browser=False)
    assert len(ports) == 1
    assert ports != [taken]


@pytest.mark.parametrize("subquery", ["SELECT title FROM read_csv('{}')", "FROM '{}'", "/* ' */ FROM '{}' /* ' */"])
def test_a_condition_opens_no_file(work, tmp_path, subquery):
    work.post("read/options/where", value=f"title IN ({subquery.format(tmp_path / 'other.csv')})")
    assert work.ending("read") == "refused"
    assert "own columns" in work.screen("read").css_first(".refusal").text()


def test_quoted_text_brings_up_no_control(work):
    work.post("read/options/where", column="title", test="is", text='a "b" --keep --where "1=1"')
    assert work.ending("read") == "refused"
    forms = work.screen("read").css(".refusal form[action*='/options/']")
    assert {form.attributes["action"].rpartition("/")[2] for form in forms} <= {"where"}
    assert "Use only the rows" not in work.screen("read").css_first(".refusal").text()


def test_a_damaged_table_is_made_again(work):
    assert work.ending("read") == "done"
    (work.folder / ".workbench/read/rows.arrow").write_bytes(b"cut short")
    assert "out of date" in work.client.get(f"{work.url}/read/tables/rows").text
    assert work.run("read") == "done"
    assert work.client.get(f"{work.url}/read/tables/rows").status_code == 200
