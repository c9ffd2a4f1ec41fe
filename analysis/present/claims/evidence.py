"""What may be said of remarks and list prices."""

from analysis.results import Results
from analysis.results.valuation import WITH_REMARKS, Evidence, Theme
from analysis.sales.columns.remarks import REMARKS


def reads_remarks(results: Results) -> bool:
    return REMARKS in results.sales.texts


def kind(results: Results, name: str) -> Evidence | None:
    return next((each for each in results.evidence if each.name == name), None)


def helps(evidence: Evidence | None) -> bool:
    return bool(evidence and evidence.gain and evidence.gain.sign > 0)


def sees_through_remarks(results: Results) -> bool:
    """Whether the model reads remarks, unless the back-test shows no clear gain from them."""
    tested = kind(results, WITH_REMARKS)
    return reads_remarks(results) and (tested is None or helps(tested))


def weightiest_theme(results: Results) -> Theme | None:
    clear = [(abs(theme.dollars.value), theme) for theme in results.themes if theme.clear and theme.dollars]
    return max(clear, key=lambda pair: pair[0])[1] if clear else None


def theme_verdict(theme: Theme) -> str:
    return "clear" if theme.clear else "not clear" if theme.dollars else "too few"
