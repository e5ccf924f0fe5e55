"""Input and output on an S3 server on loopback."""

import io
import json
import os
import time
from contextlib import contextmanager
from types import SimpleNamespace
from uuid import uuid4

import boto3
import pytest
from botocore.awsrequest import AWSResponse
from moto.server import ThreadedMotoServer

from medner.errors import MednerError, UsageError
from medner.stages.bucket import BucketFolder
from medner.stages.filesystems import BeamStorage
from medner.stages.s3 import S3Store
from tests.runs import assert_consistent, note, notes, rows, run, texts, wait_for, write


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


class Body(io.BytesIO):
    def stream(self, **_):
        yield self.read()


@contextmanager
def answering(flags, answer):
    """Have a function answer in the store's place, where it gives a status and an error code."""

    def respond(request, **_):
        if reply := answer(request):
            content = f"<Error><Code>{reply[1]}</Code></Error>" if reply[1] else ""
            return AWSResponse(request.url, reply[0], {}, Body(content.encode()))
        return None

    events = S3Store(tuple(flags)).client.meta.events
    events.register("before-send.s3", respond)
    try:
        yield
    finally:
        events.unregister("before-send.s3", respond)


def folder_in(bucket):
    return BucketFolder(BeamStorage(bucket.flags), f"s3://{bucket.name}/in/out")


def expiry(bucket):
    lease = bucket.client.get_object(Bucket=bucket.name, Key="in/out/_medner.lock")
    return json.load(lease["Body"])["expires"]


def test_a_lease_is_renewed_again_after_an_outage(bucket, monkeypatch):
    monkeypatch.setattr("medner.stages.bucket._LEASE_SECONDS", 0.5)
    monkeypatch.setattr("botocore.endpoint.time", SimpleNamespace(sleep=lambda _: None))
    refused = []
    with folder_in(bucket).lock():
        with answering(bucket.flags, lambda r: refused.append(r) or (503, "SlowDown")):
            wait_for(lambda: len(refused) > 15)
            before = expiry(bucket)
        wait_for(lambda: expiry(bucket) > before)


def test_of_two_runs_that_find_no_lease_only_one_gets_it(bucket, monkeypatch):
    first, second = folder_in(bucket), folder_in(bucket)
    monkeypatch.setattr(second, "_read_lease", lambda: ({}, None))
    with first.lock():
        with pytest.raises(MednerError, match="Another run"), second.lock():
            pass
        assert first._renew()


def test_a_store_without_conditional_writes_still_gives_a_lease(bucket):
    def unable(request):
        is_conditional = {"If-Match", "If-None-Match"} & set(request.headers)
        return (501, "NotImplemented") if is_conditional else None

    with answering(bucket.flags, unable), folder_in(bucket).lock():
        assert expiry(bucket) > time.time()


def test_what_is_forbidden_or_missing_is_called_so(bucket, tmp_path):
    bucket.put("in/secret.txt", note(1))
    with answering(bucket.flags, lambda r: "secret" in r.url and (403, "AccessDenied")):
        run(f"s3://{bucket.name}/in", tmp_path, beam_options=bucket.flags)
    (reject,) = rows(tmp_path, "rejects")
    assert (reject["reason"], reject["detail"]) == ("unreadable", "Permission denied.")
    forbidden = answering(bucket.flags, lambda _: (403, "AccessDenied"))
    with forbidden, pytest.raises(UsageError, match="may not be listed"):
        bucket.run()
    bucket.name = "mistyped"
    with pytest.raises(UsageError, match="no bucket mistyped"):
        bucket.run()


@pytest.mark.parametrize(
    "host",
    [
        "oss-cn-hangzhou.aliyuncs.com",
        "cos.ap-guangzhou.myqcloud.com",
        "obs.cn-north-4.myhuaweicloud.com",
    ],
)
def test_chinese_clouds_get_the_bucket_in_the_host_and_no_checksum(bucket, monkeypatch, host):
    monkeypatch.delattr("botocore.httpsession.URLLib3Session.send")  # Nothing can leave.
    flags, sent = [f"--s3_endpoint_url=https://{host}"], []
    with answering(flags, lambda request: sent.append(request) or (200, "")):
        BeamStorage(flags).write("s3://notes/out/a", b"rows")
        BeamStorage(flags).delete(["s3://notes/out/a"])
    assert [request.url for request in sent] == [f"https://notes.{host}/out/a"] * 2
    headers = " ".join(str(dict(request.headers)) for request in sent).lower()
    assert not any(word in headers for word in ("checksum", "chunked", "trailer"))
