"""The first run, against a stand-in for the hub on this machine."""

import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from upkin.core.errors import UpkinError
from upkin.features.backbone import weights
from upkin.features.backbone.shape import REVISION

PREPARE = """
import sys
from pathlib import Path
from upkin.core.errors import UpkinError
from upkin.features.backbone import weights
weights.cache_folder = lambda: Path(sys.argv[1])
try:
    print(weights.prepare())
except UpkinError as error:
    sys.exit(str(error))
"""

WATCHED_VERDICT = """
import os, sys
def watch(event, arguments):
    if event.startswith("socket.") and event != "socket.gethostname":  # `platform` asks on Windows
        print(event)
    if event == "import" and arguments[0] == "onnxruntime":
        print("telemetry off:", os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
import numpy as np
from upkin.orientation.engines import load_engine, prepare_engine
prepare_engine("full")
load_engine("full").judge(np.zeros((9, 9, 3), np.uint8))
print("hub client loaded:", "huggingface_hub" in sys.modules)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", f'"{weights.SHA256}"')
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()

    def do_GET(self):
        self.server.requests.append(self.path)
        self.do_HEAD()
        if self.server.stall:
            self.wfile.write(self.server.content[:30_000_000])
            self.server.halfway.set()
            self.rfile.read()
        else:
            self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(weights_file):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.requests = weights_file.read_bytes(), []
        server.stall, server.halfway = False, threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def start(cache, port):
    environment = {k: v for k, v in os.environ.items() if not k.upper().endswith("_PROXY")}
    environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(cache.parent / "hf")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", PREPARE, cache], env=environment, **pipes)


def kept(cache):
    return [path for path in cache.rglob("*") if path.is_file() and path.name != "lock"]


def test_two_first_runs_at_once_download_once_and_share_the_model(hub, cache):
    runs = [start(cache, hub.server_port) for _ in range(2)]
    printed = {run.communicate()[0] for run in runs}
    assert printed == {f"{weights.built_model()}\n"}
    assert hub.requests == [f"/facebook/dinov2-small/resolve/{REVISION}/model.safetensors"]
    assert kept(cache) == [weights.built_model()]


def test_a_download_that_was_killed_leaves_nothing_after_the_next(hub, cache):
    hub.stall = True
    with start(cache, hub.server_port) as killed:
        assert hub.halfway.wait(120)
        killed.kill()
    assert weights.built_model() is None
    hub.stall = False
    start(cache, hub.server_port).communicate()
    assert kept(cache) == [weights.built_model()]


def test_a_corrupt_download_is_refused_and_not_kept(hub, cache):
    hub.content = hub.content[:-1] + bytes([hub.content[-1] ^ 1])
    assert "damaged in the download" in start(cache, hub.server_port).communicate()[1]
    assert kept(cache) == []


def test_a_download_that_fills_the_disk_says_how_much_room_it_needs(hub, cache, drives):
    drives.memory(cache)
    _, *message = start(cache, hub.server_port).communicate()[1].splitlines()
    assert len(message) == 1 and "200 MB free" in message[0]
    assert kept(cache) == []


def test_without_a_network_the_message_names_both_other_ways(cache):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        output, message = start(cache, deaf.getsockname()[1]).communicate()
    assert "--weights FOLDER" in message and "--engine classic" in message
    assert output == "" and "Traceback" not in message and "Retrying" not in message


def test_a_damaged_model_is_built_again_from_a_named_folder(cache, weights_file):
    model = weights.prepare(weights_file.parent)
    sound = model.read_bytes()
    model.write_bytes(sound[:5_000_000] + bytes(4096) + sound[5_004_096:])
    assert weights.built_model() is None
    assert weights.prepare(weights_file.parent).read_bytes() == sound


def test_a_folder_without_the_right_weights_is_refused(cache, tmp_path):
    with pytest.raises(UpkinError, match="needs a folder with https://huggingface"):
        weights.prepare(tmp_path)
    (tmp_path / weights.FILE).write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(UpkinError, match="damaged or is another model"):
        weights.prepare(tmp_path)


def test_a_cache_that_cannot_be_written_is_an_expected_error(cache, weights_file):
    cache.touch()
    with pytest.raises(UpkinError, match="Cannot keep the model"):
        weights.prepare(weights_file.parent)


def test_once_the_model_is_there_nothing_reaches_for_the_network():
    weights.prepare()
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    output = subprocess.check_output([sys.executable, "-c", WATCHED_VERDICT], env=environment)
    assert output.decode().splitlines() == ["telemetry off: 1", "hub client loaded: False"]
