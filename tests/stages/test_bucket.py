"""Input and output on an S3 server on loopback."""

import json
import os
import time
from uuid import uuid4

import boto3
import pytest
from moto.server import ThreadedMotoServer

from medner.errors import MednerError, UsageError
from medner.stages.filesystems import BeamStorage
from tests.runs import assert_consistent, note, notes, rows, run, texts, write


@pytest.fixture(scope="module")
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


class Bucket:
    def __init__(self, endpoint):
        self.client = boto3.client("s3", endpoint_url=endpoint)
        self.name = uuid4().hex
        self.flags = [f"--s3_endpoint_url={endpoint}"]
        self.client.create_bucket(Bucket=self.name)

    def put(self, key, text):
        self.client.put_object(Bucket=self.name, Key=key, Body=text.encode())

    def run(self, inputs="in", **options):
        urls = f"s3://{self.name}/{inputs}", f"s3://{self.name}/in/out"
        return run(*urls, beam_options=self.flags, **options)

    def download(self, folder):
        for item in self.client.list_objects_v2(Bucket=self.name, Prefix="in/out/")["Contents"]:
            path = folder / item["Key"].removeprefix("in/out/")
            path.parent.mkdir(parents=True, exist_ok=True)
            self.client.download_file(self.name, item["Key"], path)
        return folder


@pytest.fixture
def bucket(endpoint, monkeypatch):
    # With these, no client looks for credentials or a region anywhere else.
    for name, value in {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    # Beam makes a session for each request, which would take most of these tests' time.
    session = boto3.Session()
    monkeypatch.setattr(boto3.session, "Session", lambda: session)
    bucket = Bucket(endpoint)
    bucket.put("in/a.txt", note(0))
    return bucket


def test_two_nights_in_a_bucket(bucket, tmp_path):
    bucket.put("in/b.jsonl", write(tmp_path / "b.jsonl", notes([1, 2])).read_text())
    bucket.put("inbox/other.txt", note(9))
    assert bucket.run().done == 3
    bucket.put("in/a.txt", note(35))
    counts = bucket.run()
    assert (counts.edited, counts.unchanged) == (1, 2)
    out = bucket.download(tmp_path / "out")
    assert_consistent(out)
    assert texts(out) == sorted(map(note, [1, 2, 35]))
    assert f"s3://{bucket.name}/in/a.txt" in {row["source"] for row in rows(out, "documents")}
    assert not (out / "_work").exists()


def test_a_run_that_dies_before_its_manifest_is_finished_by_the_next(bucket, tmp_path, monkeypatch):
    copy = BeamStorage.copy
    with monkeypatch.context() as patch:
        patch.setattr(BeamStorage, "copy", lambda *arguments: copy(*arguments) or 1 / 0)
        with pytest.raises(MednerError, match="Committing"):
            bucket.run("in/*.txt")
    assert bucket.run("in/*.txt").resumed == 1
    assert_consistent(bucket.download(tmp_path))


def test_a_live_lease_keeps_a_run_out_and_an_expired_one_does_not(bucket):
    lease = {"host": "elsewhere", "pid": 1, "run": "other"}
    bucket.put("in/out/_medner.lock", json.dumps(lease | {"expires": time.time() + 600}))
    with pytest.raises(MednerError, match="Another run"):
        bucket.run()
    bucket.put("in/out/_medner.lock", json.dumps(lease | {"expires": time.time() - 1}))
    assert bucket.run().done == 1


def test_a_foreign_prefix_and_an_empty_glob_are_wrong_calls(bucket):
    with pytest.raises(UsageError, match="No file matches"):
        bucket.run("in/*.csv")
    bucket.put("in/out/thesis.txt", "mine")
    with pytest.raises(UsageError, match="not an output"):
        bucket.run()
