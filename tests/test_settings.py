import pytest

from analysis.errors import InputError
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
        ("title = A", "line 1"),
        ('[predictors]\nexclude = ["garag"]', 'Did you mean "garage"'),
        ('[columns]\nbeds = "rooms"', "no column"),
        ('[[filters]]\ncolumn = "garage"\nmin = 2', "another kind of value"),
        ('[[joins]]\nfile = "gone.csv"\non = "sqft"', "does not exist"),
    ],
)
def test_a_mistake_names_the_file_and_the_cure(sales_of, settings, message):
    with pytest.raises(InputError, match=f"study.toml.*{message}"):
        sales_of(TABLE, settings)


def test_folders_and_loose_tables_are_studies(tmp_path):
    made_up.write_study(tmp_path / "data", TABLE, name="loose.CSV")
    for name in ("a.csv", "b.csv", "README.txt", "~$a.xlsx"):
        made_up.write_study(tmp_path / "data" / "town", TABLE, name=name)
    assert {source.name: len(source.tables) for source in project_sources(tmp_path)} == {"loose": 1, "town": 2}
