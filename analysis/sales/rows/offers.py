"""Every time that a home was offered for sale, sold or not. New listings and inventory are counted from these."""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from analysis.sales.columns.records import Records
from analysis.sales.reading.dates import DATE_TYPE
from analysis.sales.reading.text import column_or_blank
from analysis.sales.rows import ledger
from analysis.settings import Settings

# A listing with such a status is not for sale today, though it has neither sold nor ended.
SPOKEN_FOR = r"(?i)contract|pend|conting|hold|back.?up|option|offer|\bsstc\b|^(?:pnd|auc|ctg|uag|[puh])$"
NEVER_OFFERED = r"(?i)coming|delete|incomplete|pre.?(?:on.?)?market"
NO_OFFER = (ledger.PLAN, ledger.RENTAL, ledger.NOT_A_HOME)
LATEST_FIRST = ("sold", "ended", "pending", "active")


def offers(
    records: Records, account: ledger.Ledger, not_a_home: pd.Series, keys: Sequence[str], settings: Settings
) -> pd.DataFrame | None:
    """A row per listing, with `keys`, its `outcome`, its `file`, and when it was `listed` and went `off_market`.

    None where sales were hidden by their date, since those homes were on offer before they sold.
    """
    bounds = [bound for rule in settings.filters for bound in (rule.min, rule.max)]
    if records.later or any(isinstance(bound, date) for bound in bounds):
        return None
    frame = records.frame
    if not frame["listing"].any():
        return pd.DataFrame(columns=[*keys, "outcome", "file", "listed", "off_market"])
    # The ledger gives only a row's first reason, so a repeated or ended row may also be a lease or no home.
    is_other = frame["status"].astype("str").str.contains(NEVER_OFFERED, na=False)
    is_other |= frame["rental"] | frame["plan"] | (not_a_home & account.reason.notna()) | account.filtered
    frame = frame[~is_other & ~account.reason.isin(NO_OFFER) & (frame["price"] >= settings.min_price)]
    dates = ("list_date", "sale_date", "contract_date", "off_market_date", "seen_date")
    listed, closed, agreed, given, seen = (column_or_blank(frame, key, DATE_TYPE) for key in dates)
    is_repeat = account.reason[frame.index] == ledger.REPEAT
    outcome = pd.Series("active", frame.index).case_when([
        (~frame["listing"], "sold"),
        (frame["ended"], "ended"),
        (frame["status"].astype("str").str.contains(SPOKEN_FOR, na=False), "pending"),
    ])  # fmt: skip
    days = column_or_blank(frame, "days_on_market", float)
    ends = [each.mask(outcome == "active") for each in (agreed, given)]
    ends = [end.mask(end < listed) for end in (*ends, listed + pd.to_timedelta(days, "D"))]
    off_market = pd.concat(ends, axis=1).min(axis=1).astype(DATE_TYPE)
    # A home is under contract for weeks before it closes, so a closing day says nothing of when it left the market.
    off_market = off_market.mask(off_market >= closed, listed.where(listed >= closed))
    # For an active listing, that is the day on which it was last seen on offer.
    off_market = off_market.fillna(seen)
    rows = frame[list(keys)].assign(outcome=outcome, file=frame["file"], listed=listed, off_market=off_market)

    # Several downloads may hold one listing, and the one in which it had gone furthest is the latest.
    order = pd.DataFrame({"stage": outcome.map(LATEST_FIRST.index), "off_market": off_market})
    order = order.sort_values(["stage", "off_market"], ascending=[True, False])
    identity = pd.DataFrame({"home": frame["keyed_home"], "listed": listed}).loc[order.index]
    is_told_apart = identity.notna().all(axis=1)
    rows = rows.loc[order.index[~identity.duplicated().where(is_told_apart, is_repeat).astype(bool)]]
    # An active listing of a home that has since been sold or listed again is from an earlier download.
    return rows.assign(outcome=rows["outcome"].mask(is_repeat[rows.index] & (rows["outcome"] == "active"), "pending"))
