import pickle
import tomllib

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis import toml_statements
from analysis.cli.options import source_of
from analysis.errors import InputError
from analysis.project.build import prepare
from analysis.settings import read_settings, settings_from
from analysis.sources import project_sources
from tests import made_up

TABLE = "price,sqft,garage\n200000,1000,yes\n"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('titel = "A"', 'Did you mean "title"'),
        ('[columns]\nprize = "price"', 'Did you mean "price"'),
        ('[[landmarks]]\nname = "A"\nlatitud = 1\nlongitude = 2', 'Did you mean "latitude"'),
        ('[forest]\nsearch = "staged"\nseed = 3', "above the first"),
        ('[[landmarks]]\nname = "A"', "needs latitude and longitude"),
        ('seed = "one"', '"seed" is not valid'),
        ("title = A", "not valid TOML"),
        ('[predictors]\nexclude = ["garag"]', 'Did you mean "garage"'),
        ('[columns]\nbeds = "rooms"', "no column"),
        ('[[filters]]\ncolumn = "garage"\nmin = 2', "another kind of value"),
        ('[[joins]]\nfile = "gone.csv"\non = "sqft"', "does not exist"),
    ],
)
def test_a_mistake_names_the_file_and_the_cure(sales_of, settings, message):
    with pytest.raises(InputError, match=rf"study.toml: line \d: .*{message}"):
        sales_of(TABLE, settings)


def assert_reported(lines, action, folder):
    """`lines` has each line of the settings, with the words of its mistake if it has one."""
    made_up.write_study(folder, TABLE, "\n".join(line for line, *_ in lines) + "\n")
    with pytest.raises(InputError) as caught:
        action()
    expected = [(number, words[0]) for number, (_, *words) in enumerate(lines, 1) if words]
    assert len(caught.value.parts) == len(expected), str(caught.value)
    for mistake, (number, words) in zip(caught.value.parts, expected, strict=True):
        assert f"study.toml: line {number}: " in str(mistake)
        assert words in str(mistake)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    return str(caught.value)


COLUMNS = [
    ("[columns]",),
    ('living_area = "sqfy"', 'Did you mean "sqft"'),
    ("[labels]",),
    ('garage = "Not a garag"',),
    ('garag = "Garage"', 'Did you mean "garage"'),
    ("[predictors]",),
    ("exclude = [",),
    ('  "garage",',),
    ('  "garag",', "predictors.exclude"),
    ("]",),
    ("[[filters]]",),
    ('column = "price"',),
    ("min = 1",),
    ("[[filters]]",),
    ('column = "prise"', 'Did you mean "price"'),
    ("min = 1",),
]


def test_every_misspelt_column_is_reported_at_once(tmp_path):
    lines = [*COLUMNS, ("[[homes]]",), ("living_area = 900",), ('garge = "yes"', 'Did you mean "garage"')]
    assert_reported(lines, lambda: made_up.load(tmp_path), tmp_path)


def test_every_filter_that_does_not_suit_its_column_is_reported_at_once(tmp_path):
    lines = [("[[filters]]",), ('column = "garage"', "another kind"), ("min = 1",)]
    lines += [("[[filters]]",), ('column = "sqft"', "another kind"), ("min = 2024-01-01",)]
    assert_reported(lines, lambda: made_up.load(tmp_path), tmp_path)


@pytest.mark.parametrize("command", [prepare, lambda root: source_of([root / "data/town"], None)])
def test_mistakes_of_every_kind_are_reported_at_once(tmp_path, command):
    lines = [
        ('titel = "A"', 'Did you mean "title"'),
        ("author = Ann", "not valid TOML"),
        ('area_unit = "sqf"', 'cannot be "sqf". Did you mean "sqft"'),
        ("crs = [1]", "text in quotes or a whole number"),
        ('encoding = "utf9"', 'Did you mean "utf8"'),
        ("seed = 1",),
        ("seed = 2", "already given"),
        ('chapters = ["markets"]', 'Did you mean "market"'),
        ('map_layers = ["roads.geojson"]', "does not exist"),
        ("events = [",),
        ('  { name = "A", date = 2024-01-01, column = "garage", values = ["yes"] },',),
        ('  { name = "B", dat = 2024-01-01, column = "garage", values = ["yes"] },', 'Did you mean "date"'),
        ("]",),
    ]
    assert_reported(lines + COLUMNS, lambda: command(tmp_path), tmp_path / "data/town")


def test_no_mistake_repeats_a_secret(tmp_path):
    lines = [
        ("[[downloads]]",),
        ('url = "example.com/a.csv?key=SECRET"', "must start with https://"),
        ('token_env = "SECRET-1"', "name of an environment variable"),
        ('"https://example.com/?key=SECRET" = 1', "not a setting"),
        ("[[downloads]]",),
        ("url = https://example.com/a.csv?key=SECRET", "not valid TOML"),
        ('token_env = ["SECRET"]', "text in quotes"),
    ]
    assert "SECRET" not in assert_reported(lines, lambda: read_settings(tmp_path / "study.toml"), tmp_path)


def test_settings_from_python_have_every_mistake_too():
    with pytest.raises(InputError, match=r'(?s)3 mistakes.*"sqm".*"seed".*only assessed_value'):
        settings_from({"area_unit": "sqmm", "sed": 1, "columns": {"beds": ["a"]}})


VALUES = ["1", '"a # b"', '"""\nx = 1\n[y]\n"""', '[\n  "a",\n  # b = 1\n  [2],\n]', "[\n{ a = 1 },\n]", "true # c"]


@given(st.lists(st.tuples(st.sampled_from(["", "\n", "[t{}]\n", "[[list]]\n"]), st.sampled_from([*VALUES, "?", "[1"]))))
def test_each_key_and_each_fault_is_found_on_its_line(entries):
    text, lines, faults = "", {}, []
    for number, (header, value) in enumerate(entries):
        text += header.format(number)
        line, text = text.count("\n") + 1, f"{text}k{number} = {value}\n"
        faults.append(line) if value not in VALUES else lines.update({f"k{number}": line})
    values, found = toml_statements.read(text)
    assert [each.line for each in found] == faults
    assert faults or values == tomllib.loads(text)
    for statement in (each for each in toml_statements.statements(text) if "=" in each.text and each.keys):
        keys = statement.keys
        assert toml_statements.line_of(text, keys) == lines.pop(keys[-1])
    assert not lines


def test_folders_and_loose_tables_are_studies(tmp_path):
    made_up.write_study(tmp_path / "data", TABLE, name="loose.CSV")
    for name in ("a.csv", "b.csv", "README.txt", "~$a.xlsx"):
        made_up.write_study(tmp_path / "data" / "town", TABLE, name=name)
    assert {source.name: len(source.tables) for source in project_sources(tmp_path)} == {"loose": 1, "town": 2}


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('sheet = "Sails"', 'Did you mean "Sales"'),
        ('sheet = "Sales"\ncrs = "EPSG:0"', "no known map projection"),
        ('sheet = "Sales"\ndate_format = "%Y|%m|%d"', "Correct date_format"),
    ],
)
def test_a_setting_that_the_table_contradicts_is_given_its_line(tmp_path, setting, words):
    table = made_up.log_market(20)
    if "date_format" in setting:
        table["sale_date"] = table["sale_date"].dt.strftime("%d~%m~%Y~x")
    with pd.ExcelWriter(tmp_path / "sales.xlsx") as book:
        for name in ("Sales", "Copy"):
            table.to_excel(book, sheet_name=name, index=False)
    (tmp_path / "study.toml").write_text(f'title = "Town"\n{setting}\n')
    with pytest.raises(InputError, match=f"study.toml: line {1 + len(setting.splitlines())}: .*{words}"):
        made_up.load(tmp_path)
