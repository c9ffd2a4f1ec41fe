"""Homes to value stay out of git and out of the sales, and so does whatever we wrote ourselves."""

import json
import shutil
import subprocess
from contextlib import nullcontext

import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.outputs.check import check_csv, check_json, check_text, homes_template
from analysis.outputs.estimates import comparables_csv, estimates_csv
from analysis.outputs.export import study_data, to_json
from analysis.pipeline.run import valuation_of
from analysis.present.page import Page, Study
from analysis.progress import silent
from analysis.project import site
from analysis.project.folders import files_in, write_files
from analysis.project.quarto import find_quarto
from analysis.project.render import render_site
from analysis.project.scaffold import write_project
from analysis.project.value import write_valuation
from analysis.sources import project_sources, source_from
from tests import made_up

pytestmark = pytest.mark.xdist_group(__name__)

SALES = made_up.log_market(70)
CLIENT = "77 Client Rd"
ASKING = f"address,sqft,beds,baths,zip,list_price\n{CLIENT},2345,4,3,50010,512345\n"
HOMES = {
    "homes.csv": ASKING,
    "Homes.2024.TSV": ASKING.replace(",", "\t"),
    "HOMES.csv": f"address,sqft,price,sale_date\n{CLIENT},2345,512345,2022-05-01\n",
    "mine.csv": f"Street Address,SqFt\n{CLIENT},2345\n",
    "blank prices.csv": f"address,sqft,price\n{CLIENT},2345,\n",
    "filled in.csv": f"address,living_area,beds,list_price\n{CLIENT},2345,4,512345\n",
    "chosen.csv": f"address,sqft,price,use_comparables\n{CLIENT},2345,512345,3 Secret0 St\n",
}


def stored(*addresses):
    found = {"status": "found", "latitude": 42.31, "longitude": -72.47}
    return "".join(json.dumps({"query": address} | found) + "\n" for address in addresses)


def tracked(project):
    for arguments in (["init"], ["add", "."]):
        subprocess.run(["git", *arguments], cwd=project, check=True, capture_output=True)
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=project, text=True).split("\0")[:-1]
    return {name: (project / name).read_bytes() for name in names}


@pytest.mark.parametrize("as_folder", [True, False])
def test_new_puts_every_homes_file_in_private(study, tmp_path, as_folder):
    folder, homes = study(SALES), HOMES | {"clients.csv": ASKING}
    listings = "address,status,sqft,list_price\n5 Offer St,Active,1500,300000\n"
    write_files(folder, homes | {"mine.csv.geocoded.jsonl": stored(CLIENT), "for sale.csv": listings})
    given = [folder] if as_folder else [folder / name for name in ("sales.csv", "for sale.csv", *homes)]
    copied = write_project(tmp_path / "project", source_from(given))
    assert set(files_in(copied / "private")) == {*homes, "mine.csv.geocoded.jsonl"}
    assert not [name for name, content in tracked(tmp_path / "project").items() if CLIENT.encode() in content]
    (source,) = project_sources(tmp_path / "project")
    sales = made_up.load(copied)
    assert (source.homes_file, sales.rows_kept, sales.listings["address"].tolist()) == (None, 70, ["5 Offer St"])


def test_new_beside_the_originals_tracks_no_home_and_shares_only_the_sales_coordinates(study):
    folder = study(SALES.drop(columns=["latitude", "longitude", "zip"]))
    write_files(folder, {"my [1].csv": HOMES["mine.csv"], "old.csv.geocoded.jsonl": stored(CLIENT, "1 Secret0 St")})
    copied = write_project(folder, source_from([folder]))
    (folder / "old.csv.geocoded.jsonl").unlink()
    assert not [name for name, content in tracked(folder).items() if CLIENT.encode() in content]
    assert made_up.load(copied).frame["latitude"].dropna().tolist() == [42.31]


def test_new_refuses_a_homes_file_alone(study, tmp_path):
    with pytest.raises(InputError, match="homes to value"):
        write_project(tmp_path / "project", source_from([study(ASKING, name="homes.csv")]))


@pytest.mark.parametrize("name", HOMES)
def test_a_homes_file_beside_the_sales_is_not_among_them(study, name, caplog):
    sales = made_up.load(made_up.write_study(study(SALES), HOMES[name], name=name))
    assert (sales.rows_read, [file.name for file in sales.files]) == (70, ["sales.csv"])
    assert f"{name} looks like homes to value" in caplog.text


def test_sales_are_not_taken_for_homes(study):
    more = made_up.log_market(60, seed=1)
    assert made_up.load(made_up.write_study(study(SALES), more, name="homes.csv")).rows_kept == 130
    unknown_price = more.drop(columns="sale_date").rename(columns={"price": "zzq"})
    with pytest.raises(InputError, match="zzq"):
        made_up.load(made_up.write_study(study(SALES), unknown_price, name="more.csv"))


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """Every table and text that the commands write for one study, under names that give nothing away."""
    folder = made_up.write_study(tmp_path_factory.mktemp("outputs") / "town", SALES)
    homes = made_up.write_study(folder.parent, ASKING, name="homes.csv") / "homes.csv"
    results = made_up.results_of(folder, homes, use_cache=True)
    valued, downloads = made_up.estimate(folder, homes, with_comparables=True), {}
    for place in Page(Study(results, {}), "town", downloads, "").named_tables().values():
        place()
    assert len(downloads) > 10
    return {f"table {number}.csv": content for number, content in enumerate(downloads.values())} | {
        "a.csv": comparables_csv(valued).encode("utf-8-sig"),
        "b.txt": estimates_csv(valued).encode("utf-16"),
        "c.csv": check_csv(results.sales),
        "d.txt": check_text(results.sales),
        "e.txt": check_json(results.sales),
        "f.txt": to_json(study_data(results)),
        "g.csv": homes_template(results.sales),
    }


def test_no_output_of_ours_is_read_back_as_sales(study, outputs):
    write_files(folder := study(SALES), outputs)
    pd.read_csv(folder / "a.csv").to_excel(folder / "saved again.xlsx", index=False)
    sales = made_up.load(folder)
    assert (sales.rows_read, [file.name for file in sales.files]) == (70, ["sales.csv"])


@pytest.mark.parametrize(("name", "kind"), [("a.csv", "comparables"), ("b.txt", "estimates"), ("f.txt", "results")])
def test_an_output_that_is_given_as_the_table_is_named(tmp_path, outputs, name, kind):
    write_files(tmp_path, outputs)
    with pytest.raises(InputError, match=f"housing-report's own {kind}, and not a table of sales"):
        made_up.load(tmp_path / name)


def test_a_download_that_is_given_from_within_a_site_is_named(tmp_path, outputs):
    write_files(tmp_path, dict.fromkeys(["made/a.csv", "_site/report/studies/town/a.csv"], outputs["table 0.csv"]))
    site.install(tmp_path / "made", tmp_path / "site")
    for name in ("site/a.csv", "_site/report/studies/town/a.csv"):
        with pytest.raises(InputError, match="housing-report's own download"):
            made_up.load(tmp_path / name)


def test_the_checked_rows_are_sales_unless_their_source_is_there_too(study, outputs):
    assert made_up.load(study(outputs["c.csv"])).rows_kept == 70
    later = made_up.write_study(study(outputs["c.csv"]), made_up.log_market(20, seed=1), name="later.csv")
    assert made_up.load(later).rows_kept == 90
    in_thousands = study(SALES.assign(price=SALES["price"] / 1000), "price_scale = 1000\nas_of = 2023-06-30")
    alone = made_up.load(in_thousands).rows_read
    assert made_up.load(made_up.write_study(in_thousands, outputs["c.csv"], name="c.csv")).rows_read == alone


def test_outputs_and_homes_in_a_projects_data_are_no_studies(tmp_path, outputs):
    made_up.write_study(tmp_path / "data/town", SALES)
    strays = {"x.csv": outputs["a.csv"], "out/y.txt": outputs["b.txt"], "homes.csv": ASKING, "private/z.csv": ASKING}
    write_files(tmp_path / "data", strays)
    assert [source.name for source in project_sources(tmp_path)] == ["town"]


def test_estimate_values_the_homes_beside_the_sales_and_may_replace_its_comparables_there(study, outputs):
    write_files(folder := study(SALES), {"homes.csv": ASKING, "comparables.csv": outputs["a.csv"]})
    assert [path.name for path in source_from([folder]).inputs] == ["homes.csv", "sales.csv"]
    assert estimates_csv(made_up.estimate(folder, None)) == outputs["b.txt"].decode("utf-16")


@pytest.fixture
def folders(tmp_path):
    """A site and a valuation as the commands leave them, a copy of each with no manifest, and a project."""
    for name, files in (("site", site.ALWAYS_WRITTEN), ("all/valuation", ("index.html", *site.VALUATION_FILES))):
        write_files(tmp_path / "made" / name, dict.fromkeys(files, name))
        shutil.copytree(tmp_path / "made" / name, tmp_path / "copy" / name)
        site.install(tmp_path / "made" / name, tmp_path / name)
    write_files(tmp_path, {"project/_quarto.yml": ""})
    return tmp_path


@pytest.mark.parametrize("out", ["site", "site/clients/1", "copy/site/clients", "project/_site"])
def test_a_valuation_is_never_written_within_a_site(folders, study, out):
    with pytest.raises(InputError, match="holds a site"):
        write_valuation(source_from([study(SALES)]), None, folders / out, "quarto", silent)
    site.check_outside_any_site(folders / "all/valuation")


@pytest.mark.parametrize("out", ["all/valuation", "all", "copy/all"])
def test_a_site_is_never_written_over_or_around_a_valuation(folders, study, out):
    with pytest.raises(InputError, match="holds a private valuation"):
        render_site(source_from([study(SALES)]), None, folders / out, "quarto", silent)
    site.check_holds_no_valuation(folders / "site")


def test_a_valuation_and_what_it_was_made_from_stay_out_of_git_or_are_named(study, tmp_path, caplog):
    project, source = tmp_path / "project", source_from([study(SALES)])
    write_project(project, source)
    write_files(project, {"clients/oak-st/mine.csv": ASKING, "clients/Zed Quux.csv": "line,amount\nView,5000\n"})
    homes, adjustments = project / "clients/oak-st/mine.csv", project / "clients/Zed Quux.csv"
    for _ in ("before the project is a repository", "and after"):
        caplog.clear()
        write_valuation(source, homes, homes.parent, find_quarto(), silent, adjustments=adjustments)
        assert [name for name in tracked(project) if name.startswith("clients")] == ["clients/Zed Quux.csv"]
        assert f"git does not ignore {adjustments}, so" in caplog.text


KINDS = {
    "site": site.ALWAYS_WRITTEN,
    "briefs": ("brief.pdf", "index.html"),
    "valuation": ("valuation.pdf", "index.html"),
}


@pytest.mark.parametrize("first", KINDS)
@pytest.mark.parametrize("second", KINDS)
def test_no_kind_of_output_replaces_another(tmp_path, first, second):
    for folder, kind in (("one", first), ("two", second)):
        write_files(tmp_path / folder, dict.fromkeys(KINDS[kind], folder))
    site.install(tmp_path / "one", tmp_path / "out")
    with nullcontext() if first == second else pytest.raises(InputError, match="would be replaced"):
        site.install(tmp_path / "two", tmp_path / "out")
    assert (tmp_path / "out/index.html").read_text() == ("two" if first == second else "one")
    if first != "valuation":
        with pytest.raises(InputError, match="would be published"):
            site.check_outside_any_site(tmp_path / "out/client")


def test_a_percentage_typed_in_a_workbook_is_a_share_of_each_price():
    case = made_up.ROOT / "tests/cases/guesses/percent_in_workbook"
    results, _ = valuation_of(
        source_from([case / "sales.csv"]), case / "homes.csv", adjustments=case / "adjustments.xlsx"
    )
    for sale in results.homes.given[0].comparables:
        assert sale.lines["View (preparer's)"] == pytest.approx(0.1 * sale.sale["price"], abs=50)
