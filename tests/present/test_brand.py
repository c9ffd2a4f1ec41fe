"""Every form of a brand that Quarto takes is read, and a faulty one is explained."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.present.brand import PLAIN, find_look
from analysis.present.colours import rgb
from analysis.project.folders import write_files
from tests import made_up

WINE = "#7a1f3d"
FONTS = made_up.ROOT / "report/fonts"
FILES = {
    "day.svg": "<svg id='day'/>",
    "night.svg": "<svg id='night'/>",
    "text.png": "No picture.",
    "bold.ttf": FONTS / "SourceSans3-Semibold.ttf",
    "slanted.ttf": FONTS / "SourceSans3-It.ttf",
    "cut.ttf": (FONTS / "SourceSans3-It.ttf").read_bytes()[:-5000],
    "empty.otf": "",
}


@pytest.fixture
def look_of(tmp_path):
    def read(text, name="_brand.yml"):
        write_files(tmp_path, FILES | {name: text})
        return find_look(tmp_path)

    return read


@pytest.mark.parametrize(
    "colours",
    [
        f"primary: '{WINE}', link: blue, light: white, dark: black",
        "primary: 'rgba(122, 31, 61, 1.0)'",
        "primary: 'rgb(122 31 61 / 100%)'",
        "primary: 'hsla(340.2deg, 59.5%, 30%, 1)'",
        f"palette: {{light: '{WINE}', dark: black}}, link: light, primary: {{light: link, dark: white}}",
        f"palette: {{primary: '{WINE}'}}, primary: primary",
    ],
)
def test_a_colour(look_of, colours):
    assert look_of(f"color: {{{colours}}}").primary == WINE


@given(
    st.tuples(*[st.integers(0, 255)] * 3),
    st.integers(0, 100),
    st.sampled_from(["rgba({},{}, {},{})", "RGB({} {} {}/{})"]),
)
def test_a_translucent_colour_is_as_it_shows_on_white(channels, percent, form):
    expected = [percent / 100 * channel / 255 + 1 - percent / 100 for channel in channels]
    for alpha in (percent / 100, f"{percent}%"):
        assert rgb(form.format(*channels, alpha)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "logo",
    [
        "day.svg",
        "{light: day.svg, dark: night.svg}",
        "{medium: {light: day.svg, dark: night.svg}, small: night.svg}",
        "{medium: {dark: night.svg}, large: day.svg}",
        "{images: {light: {path: day.svg, alt: Ours}, dark: night.svg}, small: {light: light, dark: dark}}",
    ],
)
def test_the_light_logo_is_taken(look_of, logo):
    found = look_of(f"logo: {logo}").logo
    assert (found.content.decode(), found.alt) == (FILES["day.svg"], "Ours" if "alt" in logo else "Logo")


def test_a_font_file_has_its_own_weight_and_style_unless_they_are_given(look_of):
    files = "[bold.ttf, slanted.ttf, {path: bold.ttf, weight: extra-bold, style: oblique}]"
    look = look_of(f"typography: {{fonts: [{{family: A, source: file, files: {files}}}], base: 'A, serif'}}")
    faces = [(font.weight, font.style) for font in look.font_files]
    assert (look.font, faces) == ("A", [("600", "normal"), ("400", "italic"), ("800", "oblique")])


@pytest.mark.parametrize(
    "option",
    [
        "project: {brand: look/ours.yml}",
        "project: {brand: {light: /look/ours.yml, dark: gone.yml}}",
        "project: {brand: gone.yml}\nbrand: look/ours.yml",
        f"brand: {{color: {{primary: '{WINE}'}}}}",
    ],
)
def test_the_configuration_names_the_brand(look_of, option):
    look_of("color: {primary: navy}")
    look_of(f"color: {{primary: '{WINE}'}}", "look/ours.yml")
    assert look_of(option, "_quarto.yml").primary == WINE
    assert look_of("brand: false", "_quarto.yml") == PLAIN
    with pytest.raises(InputError, match=r'_quarto.yml: line 2: .*Did you mean "ours.yml"'):
        look_of("project:\n  brand: look/our.yml", "_quarto.yml")


def test_every_mistake_has_its_line(look_of):
    lines = {
        "color:": None,
        f"  secondary: {WINE}": "in quotes",
        "  palette: {sun: sun}": "defined by itself",
        "  primary: sun": None,
        "  foreground: blak": 'Did you mean "black"',
        "  lnk: red": 'Did you mean "link"',
        "logo: text.png": "text.png is damaged",
        "typography:\n  base: A\n  fonts:\n  - family: A\n    source: file\n    files:": None,
        "    - cut.ttf": "cut.ttf is damaged",
        "    - path: empty.otf": "empty.otf is damaged",
    }
    with pytest.raises(InputError) as caught:
        look_of(text := "\n".join(lines))
    for line, words in lines.items():
        place = f"_brand.yml: line {text.splitlines().index(line.splitlines()[0]) + 1}: "
        assert [words in str(each) for each in caught.value.parts if place in str(each)] == [True] * bool(words)
    with pytest.raises(InputError, match=r"_brand.yml: line 1: this is not valid YAML"):
        look_of("color: [")


@pytest.mark.parametrize(
    "text", ["logo: absent.png", "logo: https://example.com/a.png", "color: {primary: 'oklch(.5 0 0)'}"]
)
def test_what_cannot_be_used_is_passed_over_with_a_note(look_of, caplog, text):
    assert look_of(text) == PLAIN
    assert "is not used" in caplog.text


@pytest.mark.parametrize("name", ["theme.scss", "brief.css", "typst-show.typ"])
def test_links_take_their_own_colour_or_else_the_primary(look_of, name):
    ours = (made_up.ROOT / "report" / name).read_bytes()
    styled = look_of(f"color: {{primary: '{WINE}', link: '#004400'}}").applied_to(name, ours).decode()
    (line,) = (line for line in styled.splitlines() if "#004400" in line)
    assert "link" in line
    assert look_of(f"color: {{primary: '{WINE}'}}").applied_to(name, ours).decode() == styled.replace("#004400", WINE)
