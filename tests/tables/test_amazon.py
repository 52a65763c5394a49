"""`amazon:CATEGORY` against a local server that answers as the Hub does."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

pytest.importorskip("huggingface_hub")

PATH = "/datasets/McAuley-Lab/Amazon-Reviews-2023/resolve/main/raw/meta_categories/meta_Appliances.jsonl"
CONTENT = b'{"title": "Ice maker", "price": 89.5}\n{"title": "Filter", "price": null}\n'
SCRIPT = """
import appraiser
for source in ("amazon:Appliances", "amazon:Appliances", "amazon:Nothing", "amazon:../x"):
    try:
        print(appraiser.read(source).rows())
    except appraiser.AppraiserError as error:
        print(error)
"""


def test_a_category_is_fetched_once_and_a_wrong_one_is_named(tmp_path):
    downloads = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if self.path == PATH else 404)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header(*(("ETag", '"abc"') if self.path == PATH else ("X-Error-Code", "EntryNotFound")))
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()

        def do_GET(self):
            downloads.append(self.path)
            self.do_HEAD()
            self.wfile.write(CONTENT)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "127.0.0.1",
        }
        done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
        server.shutdown()

    assert done.returncode == 0, done.stderr
    first, again, absent, misspelled = done.stdout.splitlines()
    assert first == again == "[('Ice maker', 89.5), ('Filter', None)]"
    assert downloads.count(PATH) == 1
    assert "no category 'Nothing'" in absent
    assert "amazon:Appliances" in misspelled
