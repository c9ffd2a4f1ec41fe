"""`download` and `new DIR URL`, against servers on this machine."""

import errno
import gzip
import json
import subprocess

import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from analysis import web
from analysis.downloads import plain, socrata
from analysis.downloads.client import public_address
from analysis.errors import InputError
from analysis.progress import silent
from analysis.project.download import download_all, studies_with_downloads
from analysis.project.folders import files_in
from analysis.project.scaffold import TOKEN_VARIABLE, write_project_of_downloads
from analysis.project.workflow import WORKFLOW
from analysis.receipts import DOWNLOADED, receipts_in
from analysis.sales.reading import limits
from analysis.sources import project_sources, source_from, streets_path
from tests import made_up
from tests.portal import LAYER, serving
from tests.project.reading import tool

TABLE = made_up.log_market(1200)
FILE, SOCRATA, CKAN = "/files/sales.csv", "/Housing/Sales/abcd-1234/about_data", "/dataset/sales/resource/1f-2e"
TOKEN = "s3cr3t/t0ken"


@pytest.fixture
def portal(monkeypatch):
    with serving(TABLE) as server:
        server.waits = []
        monkeypatch.setattr(web.time, "sleep", server.waits.append)
        monkeypatch.setattr(socrata, "PAGE_ROWS", 500)
        yield server


@pytest.fixture
def fetch(portal, tmp_path):
    """Downloads some addresses of the portal into one study, and returns what it says."""

    def run(*paths, more="", published=None):
        blocks = (f'[[downloads]]\nurl = "{portal.url}{path}"\n' for path in paths)
        (tmp_path / "study.toml").write_text("".join(blocks) + more)
        return download_all(studies_with_downloads(None, tmp_path / "study.toml"), silent, published)

    return run


def stored(folder):
    return pd.read_csv(source_from([folder]).tables[0], dtype={"zip": str}, parse_dates=["sale_date"])


def contents(folder):
    return {name: path.read_bytes() for name, path in files_in(folder / DOWNLOADED).items()}


@pytest.mark.parametrize(
    "path",
    [FILE, SOCRATA, "/d/abcd-1234", "/resource/abcd-1234.json?$limit=5", LAYER, f"{LAYER}/query?f=html", CKAN,
     "/api/3/action/datastore_search?resource_id=1f-2e&limit=5"],
)  # fmt: skip
def test_every_row_comes_and_an_unchanged_source_costs_one_request(portal, fetch, tmp_path, path):
    fetch(path)
    pd.testing.assert_frame_equal(stored(tmp_path)[TABLE.columns], TABLE, check_dtype=False)
    before, portal.asked[:] = contents(tmp_path), []
    assert "unchanged" in fetch(path)[0]
    assert (len(portal.asked), contents(tmp_path)) == (1, before)
    portal.table = TABLE.assign(price=TABLE["price"] + 100)
    assert "Stored" in fetch(path)[0]
    assert stored(tmp_path)["price"].sum() == portal.table["price"].sum()


@pytest.mark.parametrize("path", [FILE, SOCRATA, LAYER, CKAN])
def test_only_the_kept_columns_are_stored(fetch, tmp_path, path):
    fetch(path, more='keep = ["price", "sqft", "sale_date"]\nfile = "mine.csv"')
    assert list(pd.read_csv(tmp_path / DOWNLOADED / "mine.csv").columns[:3]) == ["price", "sqft", "sale_date"]
    assert b"Secret" not in b"".join(contents(tmp_path).values())


def test_a_filter_holds_and_a_layer_that_cannot_page_is_read_by_id(portal, fetch, tmp_path):
    fetch("/resource/abcd-1234.csv?$where=beds > 2")
    assert len(stored(tmp_path)) == (TABLE["beds"] > 2).sum()
    portal.can_page = False
    fetch(LAYER)
    assert (len(stored(tmp_path)), len(contents(tmp_path))) == (len(TABLE), 3)  # The first table has gone.


def test_files_of_one_name_in_archives_stack_and_a_name_like_a_data_sets_is_a_file(portal, fetch, tmp_path):
    halves = {"/2023/34.csv.gz": TABLE[:500], "/2024/34.csv.gz": TABLE[500:1000]}
    files = {path: gzip.compress(rows.to_csv(index=False).encode()) for path, rows in halves.items()}
    files["/files/home-sale"] = TABLE[1000:].to_csv(index=False)
    portal.fault = lambda path, options: path in files and (200, files[path], {})
    fetch(*files)
    assert all("unchanged" in line for line in fetch(*files))  # With no validator, the content decides.
    assert made_up.load(tmp_path).rows_read == len(TABLE)


def on_the_second_page(answer):
    return lambda path, options: int(options.get("$offset", options.get("resultOffset", 0))) > 0 and answer


def always(*answer):
    return lambda path, options: answer


@pytest.mark.parametrize(
    ("path", "fault", "message"),
    [
        (FILE, always(200, "price,sqft\n1,2\n", {"Content-Length": "99"}), "connection broke"),
        (FILE, always(200, "\n <!DOCTYPE html><p>a,b\n1,2", {"Content-Type": "text/csv"}), "a web page"),
        (FILE, always(200, {"error": ["relation does not exist"]}, {}), "relation does not exist"),
        (FILE, always(200, "Service unavailable.\nTry later.", {}), "no table"),
        (FILE, always(200, "", {}), "no table"),
        (FILE, always(200, "a,b\n1,2", {"X-SODA2-Fields": "[]"}), "only its first rows"),
        (FILE, always(200, "", {"Content-Length": str(10**10)}), "over the limit"),
        (FILE, always(302, "", {"Location": "ftp://127.0.0.1/sales.csv"}), "HTTP 302"),
        (FILE, always(429, "", {"Retry-After": "86400"}), "too many requests"),
        (SOCRATA, on_the_second_page((200, "price,sqft\n", {})), "has 1,200 rows, but sent 500"),
        (SOCRATA, on_the_second_page((400, {"error": True, "message": "Bad query"}, {})), "Bad query"),
        (SOCRATA, always(200, [{"count": "3000000"}], {}), "the limit"),
        (LAYER, on_the_second_page((200, {"error": {"code": 400, "message": "Invalid query"}}, {})), "Invalid query"),
        (LAYER, on_the_second_page((200, {"features": []}, {})), "has 1,200 rows, but sent 500"),
        (LAYER, lambda path, options: options.update(resultOffset=0), "the same row twice"),
        (CKAN, always(200, {"success": False, "error": {"message": "Access denied"}}, {}), "Access denied"),
        (CKAN, lambda path, options: "dump" in path and (200, TABLE[:9].to_csv(), {}), "but sent 9"),
    ],
)
def test_a_failure_changes_nothing(portal, fetch, tmp_path, path, fault, message):
    portal.table = TABLE[:20]
    fetch(path)
    before, portal.table, portal.fault = contents(tmp_path), TABLE, fault
    with pytest.raises(InputError, match=message):
        fetch(path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_an_interruption_in_the_second_file_keeps_the_first_as_it_was(portal, fetch, tmp_path, monkeypatch, error):
    def stop(*arguments):
        raise error

    fetch(LAYER, FILE)
    before, portal.table = contents(tmp_path), TABLE[:50]
    monkeypatch.setattr(plain, "refuse_all_but_data", stop)
    with pytest.raises(type(error)):
        fetch(LAYER, FILE)
    assert (contents(tmp_path), portal.waits) == (before, [])


def test_too_many_rows_stop_the_download_early_and_leave_no_folder(fetch, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    monkeypatch.setattr(web, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(limits, "check_bytes", lambda where, size, sizes=(seen := []): sizes.append(size))
    with pytest.raises(InputError, match="more than 100 rows"):
        fetch(FILE)
    assert (seen[-1] < seen[0] / 5, (tmp_path / DOWNLOADED).exists()) == (True, False)


def test_it_waits_as_it_is_asked(portal, fetch):
    replies = [(202, "", {}), (429, "", {"Retry-After": "7"}), (503, "", {})]
    portal.fault = lambda path, options: replies and replies.pop(0)
    assert "Stored" in fetch(SOCRATA)[0]
    assert portal.waits == [2, 7, 8]


@pytest.mark.parametrize(
    ("path", "header", "start"),
    [(FILE, "Authorization", "Bearer "), (SOCRATA, "X-App-Token", ""), (LAYER, "X-Esri-Authorization", "Bearer "),
     (CKAN, "Authorization", "")],
)  # fmt: skip
def test_a_token_goes_to_its_own_server_alone(portal, fetch, tmp_path, monkeypatch, path, header, start):
    with pytest.raises(InputError, match="CITY_TOKEN is not set"):
        fetch(path, more='token_env = "CITY_TOKEN"')
    monkeypatch.setenv("CITY_TOKEN", TOKEN)
    with serving(TABLE[:30]) as other:

        def redirect(path, options):
            asked = portal.asked[-1][0]
            return 302, "", {"Location": other.url + asked[4:] if asked.startswith("/via") else f"/via{asked}"}

        portal.fault = redirect
        said = fetch(path, more='token_env = "CITY_TOKEN"')
    assert {headers[header] for _, headers in portal.asked} == {start + TOKEN}
    assert "s3cr3t" not in str(
        [(asked, headers.items()) for asked, headers in other.asked] + said + [contents(tmp_path)]
    )
    portal.fault = always(403, {"error": True, "message": f"Invalid token {TOKEN}"}, {})
    with pytest.raises(InputError, match="Invalid token …"):
        fetch(path, more='token_env = "CITY_TOKEN"')


@given(st.from_regex(r"[a-z_$-]{3,12}", fullmatch=True).filter(lambda name: name not in ("format", "resource_id")))
def test_no_secret_is_in_a_public_address(name):
    url = f"https://me:S3@example.org/a.csv;session=S3?id=7&{name}=S3#S3"
    assert public_address(url) == "https://example.org/a.csv?id=7"


def test_a_cold_run_stores_nothing_until_a_source_changes(portal, fetch, tmp_path):
    fetch(FILE, LAYER)
    published = receipts_in(tmp_path / DOWNLOADED)
    (tmp_path / DOWNLOADED).rename(tmp_path / "gone")
    portal.asked.clear()
    assert (fetch(FILE, LAYER, published=published), len(portal.asked)) == ([], 2)
    with pytest.raises(InputError, match="has not been fetched"):
        source_from([tmp_path])
    portal.fault = lambda path, options: (
        path == LAYER and (200, portal.layer() | {"editingInfo": {"lastEditDate": 1}}, {})
    )
    portal.table, portal.has_validators = TABLE, False
    assert fetch(FILE, LAYER, published=published) == []  # New versions with the same content are no change.
    portal.table = TABLE[:900]
    assert len(fetch(FILE, LAYER, published=published)) == 2


def test_a_new_project_commits_no_sale_and_no_secret(portal, tmp_path, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "")
    root = tmp_path / "My Town"
    study = write_project_of_downloads(root, [f"{portal.url}{FILE}?zip_code=1&api_key=s3cr3t"], [], None, silent)
    assert portal.asked[0][0].endswith("api_key=s3cr3t")
    (source,) = project_sources(root)
    assert (source.name, source.settings.columns["living_area"]) == ("my-town", "sqft")
    assert streets_path(source.tables[0]).parent == study
    (report,) = (file for file in made_up.load(study).files if file.receipt)
    assert (report.rows, report.receipt.address) == (len(TABLE), portal.url + FILE)
    subprocess.run("git init -q && git add data .github/workflows", shell=True, cwd=root, check=True)
    committed = subprocess.run(["git", "diff", "--cached"], cwd=root, capture_output=True, text=True).stdout
    assert ("[[downloads]]" in committed, "s3cr3t" in committed, "Secret0 St" in committed) == (True, False, False)

    workflow = yaml.safe_load((root / WORKFLOW).read_text())
    writers = [job for job in workflow["jobs"].values() if job.get("permissions", {}).get("contents") == "write"]
    assert (len(writers), "housing-report" in json.dumps(writers), "always()" in writers[0]["if"]) == (1, False, True)
    assert {"push", "schedule"} <= workflow[True].keys()  # YAML reads the key "on" as true.
    assert f"secrets.{TOKEN_VARIABLE}" in json.dumps(workflow["jobs"]["render"])
    linted = subprocess.run([tool("actionlint"), root / WORKFLOW], capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout
