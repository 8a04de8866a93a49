"""Two replicas under a path prefix, behind nginx with the shipped configuration, sharing an S3 store."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from tests.client import Client, RefusedError
from tests.server import Process, free_port, leastwise_server, require

KEYS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true"}


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    """The variables that point a server at SeaweedFS, which has the bucket `leastwise`."""
    require(shutil.which("weed"), "SeaweedFS (weed) is not on PATH")
    s3fs = pytest.importorskip("s3fs")
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    folder = tmp_path_factory.mktemp("seaweed")
    flags = {**ports, "dir": folder, "ip": "127.0.0.1", "s3.port.iceberg": 0, "master.volumeSizeLimitMB": 64}
    command = [
        "weed",
        "server",
        "-s3",
        "-master.telemetry=false",
        *(f"-{name}={value}" for name, value in flags.items()),
    ]
    with Process(command, ports["s3.port"], "/", KEYS, cwd=folder) as store:
        s3fs.S3FileSystem(key="test", secret="test", endpoint_url=store.url).mkdir("leastwise")
        yield {**KEYS, "AWS_ENDPOINT_URL": store.url, "no_proxy": "127.0.0.1"}


def nginx(folder, one, two):
    require(shutil.which("nginx"), "nginx is not on PATH")
    port = free_port()
    shipped = (Path(__file__).parents[2] / "deploy" / "nginx.conf").read_text()
    for name, local in {"one:8050": one.port, "two:8050": two.port, "8080": port}.items():
        shipped = shipped.replace(name, f"127.0.0.1:{local}")
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = (
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off; {scratch} {shipped} }}"
    )
    (folder / "nginx.conf").write_text(main)
    return Process(["nginx", "-e", "stderr", "-c", folder / "nginx.conf"], port, "/")


def test_work_goes_on_when_the_replica_that_took_the_upload_is_killed(visit, s3, tmp_path):
    x = np.arange(400_000) / 1000
    y = np.random.default_rng(0).normal(1 + 2 * x - x**2 / 100)
    np.savetxt(tmp_path / "large.csv", np.c_[x, y], "%.17g", ",")  # Large enough to be stored in several parts.
    one, two = (leastwise_server("s3://leastwise/uploads", s3, prefix="/leastwise") for _ in range(2))
    with one, nginx(tmp_path, one, two) as proxy:
        me = visit(url=proxy.url)
        me.upload(tmp_path / "large.csv")
        assert me.result()["c1"] == approx(np.polyfit(x, y, 1)[0])
        with two:
            one.kill()
            me.step("Degree", 1)
            assert me.result()["c2"] == approx(np.polyfit(x, y, 2)[0])
            me.tab("Data")
            me.page.locator(".ag-row").first.wait_for()
            me.type("Last line of data", 1000)
            assert me.result()["n"] == 1000
            assert me.download("Save", tmp_path).stat().st_size > 8000
            me.page.get_by_role("link", name="Lessons").click()
            me.page.locator("a[href$='lessons/norms']").first.click()
            me.page.locator(".js-plotly-plot").first.wait_for()
            assert me.page.url.startswith(f"{proxy.url}/leastwise/lessons/norms")
    assert all(url.startswith(f"{proxy.url}/leastwise/") for url in me.requests[1:] if url.startswith("http"))
    me.faults = [fault for fault in me.faults if "502" not in fault]


def test_a_full_store_refuses_the_new_upload_and_keeps_the_old(s3):
    with leastwise_server("s3://leastwise/small", s3, store_quota_mb=0.05) as server:
        first = Client(server.port)
        first.upload(b"x,y\n1,3\n2,5\n3,7\n")
        with pytest.raises(RefusedError, match="no room"):
            Client(server.port).upload(b"x,y\n" + b"1,3\n2,5\n" * 10_000)
        assert "y = 1 + 2·x" in first.edit()["panels"]["results"]
