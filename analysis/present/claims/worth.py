"""Which features may be said to be worth something."""

from dataclasses import dataclass

from analysis.results import Results
from analysis.results.market import MIN_SALES_TO_QUOTE, Curve, TypicalHome, Worth

IN_PROSE, IN_SUMMARY, FAMILIES_IN_SUMMARY = 2, 5, 2
SEVERAL = 3
CLEAR, TOO_FEW, UNCLEAR, NOTHING = "clear", "too few to quote", "no clear effect", "adds nothing by itself"


def verdict(step: Worth) -> str:
    if step.clear:
        return CLEAR
    if step.count < MIN_SALES_TO_QUOTE:
        return TOO_FEW
    return NOTHING if step.key == "beds" and step.dollars.value == 0 else UNCLEAR


@dataclass(frozen=True)
class Account:
    """One property type's features, the weightiest first."""

    home: TypicalHome
    steps: list[Worth]  # These are all the steps that were tested.
    leading: list[Worth]  # Each feature that may be quoted has one.
    unclear: list[str]  # These features had enough sales, and showed no effect.
    too_few: list[str]
    nothing: list[str]  # Bedrooms are here when, at the same floor area, more of them sold for no more.

    @property
    def first(self) -> Worth | None:
        return next(iter(self.leading), None)

    @property
    def first_is_weightiest(self) -> bool:
        """Else a feature that cannot be quoted may matter more."""
        return bool(self.leading) and self.leading[0].key == self.steps[0].key

    @property
    def unexpected(self) -> list[Worth]:
        """For each feature whose clear effect runs against its expected sign, a step that shows it."""
        return list({step.key: step for step in self.steps if step.clear and step.is_unexpected}.values())

    @property
    def unclear_count(self) -> int:
        return len(self.unclear)

    @property
    def opening(self) -> Worth:
        """Living area if it may be quoted, since every reader asks about it."""
        return next((step for step in self.leading if step.key == "living_area"), self.leading[0])

    @property
    def in_prose(self) -> list[Worth]:
        first = list(dict.fromkeys([self.leading[0], self.opening, *self.leading]))[:IN_PROSE]
        return list(dict.fromkeys([*first, *self.families]))

    @property
    def families(self) -> list[Worth]:
        """The weightiest things, such as a garage, that several columns describe. Readers ask about these by name."""
        return [step for step in self.leading if step.family][:FAMILIES_IN_SUMMARY]

    @property
    def in_summary(self) -> list[Worth]:
        return list(dict.fromkeys([*self.leading[:IN_SUMMARY], *self.families]))


def accounts(results: Results) -> list[Account]:
    """The commonest type first."""
    if not (market := results.market):
        return []
    found = []
    for home in market.typical_homes:
        steps = [s for s in market.worth if s.property_type == home.property_type and s.key != "property_type"]
        by_feature = {step.label: [other for other in steps if other.key == step.key] for step in steps}
        verdicts = {label: set(map(verdict, own)) for label, own in by_feature.items()}
        leading = [_most_telling(by_feature[label]) for label, own in verdicts.items() if CLEAR in own]
        unclear = [label for label, own in verdicts.items() if UNCLEAR in own and CLEAR not in own]
        too_few = [label for label, own in verdicts.items() if own == {TOO_FEW}]
        nothing = [label for label, own in verdicts.items() if own == {NOTHING}]
        if steps:
            found.append(Account(home, steps, leading, unclear, too_few, nothing))
    return found


def main(results: Results) -> Account | None:
    return next(iter(accounts(results)), None)


def prices_several(results: Results) -> bool:
    """Where the sales price only a feature or two, other models' rankings of the features add little."""
    account = main(results)
    return account is not None and len(account.leading) >= SEVERAL


def other_types(results: Results) -> list[Account]:
    return accounts(results)[1:]


def first_of_other_types(results: Results) -> Account | None:
    """The commonest of them that has a feature to quote."""
    return next((account for account in other_types(results) if account.first), None)


def curves(results: Results, account: Account) -> dict[str, Curve]:
    """By key, those of the type's curves whose feature may be quoted, so that none shows what the text denies."""
    quoted = {step.key for step in account.leading}
    every = results.market.curves if results.market else ()
    return {c.key: c for c in every if c.property_type == account.home.property_type and c.key in quoted}


def _most_telling(steps: list[Worth]) -> Worth:
    """A family's first step is from having none. Any other counts for its size, and for the homes that it touches."""
    clear = [step for step in steps if step.clear]
    return clear[0] if clear[0].family else max(clear, key=lambda step: step.dollars.value**2 * step.count)
