"""Putting rows in order of time, and cutting them into periods."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.encoders.cells import GAP_MARKS, parse_dates, row_name, to_days
from simlab.datasets.frames import as_labels
from simlab.datasets.outcomes import is_ordered

_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)((?:[ T,]+\d.*)?)$"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?(?:[-/.]\d\d?(?:[ T]\d.*)?)?"
_WITH_MONTH_NAME = (
    r"(?i:(?:\w+,? )?\d\d?[-/. ]+[a-z]{3,9}[-/., ]+\d{2,4}.*|[a-z]{3,9}\.? [\d, ]*\d{4}.*)"
)


def as_times(values: Any) -> np.ndarray:
    """Numbers that put rows in order of time, with NaN for gaps. Dates become days since 1970.

    The values are numbers, dates, an ordered ``Categorical``, or text that spells numbers or dates.
    Dates such as 03/04/2024 are read with the day or the month first, whichever fits all of them.
    If both fit and the order depends on it, they are refused.

    Examples
    --------
    >>> as_times(["02/01/1970", None, "31/01/1970"]).tolist()
    [1.0, nan, 30.0]
    """
    column = as_labels(values)
    if is_ordered(column):
        return np.where(column.isna(), np.nan, column.cat.codes)
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return to_days(column)
    if column.dtype.kind == "m":
        return (column / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    if column.dtype.kind in "biuf":
        times = column.to_numpy(float, na_value=np.nan)
        return np.where(np.isinf(times), np.nan, times)

    written = column.astype("str").str.strip()
    codes, distinct = pd.factorize(written.mask(written.str.lower().isin([*GAP_MARKS, "-"])))
    what = "The times" if column.name is None else f"The values of '{column.name}'"
    times = _read(pd.Series(distinct, dtype="str"), what)
    if np.isnan(times).any():
        row = int(np.argmax(codes == np.isnan(times).argmax()))
        raise ValueError(
            f"{what} must be numbers, or dates such as 2024-03-31, but "
            f"{row_name(column.index, row)} has '{column.iloc[row]}'."
        )
    return np.append(times, np.nan)[codes]


def are_dates(column: pd.Series) -> bool:
    """Whether a column holds dates, or text that mostly spells them."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.PeriodDtype):
        return column.dtype.kind in "MO"
    texts = column.dropna().iloc[:200].astype("str").str.strip()
    dated = texts.str.fullmatch(f"{_YEAR_FIRST}|{_WITH_MONTH_NAME}") | texts.str.match(_YEAR_LAST)
    return bool(dated.sum() > len(texts) / 2)


def periods(times: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """Each time's period from 0, with about these shares of the rows. Equal times share a period.

    No period with a share is left empty while there are enough different times. When there are too
    few, the first and the last periods are filled first.

    Examples
    --------
    >>> periods(np.array([3.0, 1.0, 2.0, 3.0, 1.0]), [0.6, 0.4]).tolist()
    [1, 0, 0, 1, 0]
    """
    distinct, places, sizes = np.unique(times, return_inverse=True, return_counts=True)
    before = np.append(0, sizes.cumsum())
    period, end = np.zeros(len(distinct), dtype=int), len(distinct)
    for number in range(len(shares) - 1, 0, -1):
        if shares[number] > 0 and end > 1:
            start = int(np.abs(before - sum(shares[:number]) * len(times)).argmin())
            earlier = sum(share > 0 for share in shares[:number])
            start = min(max(start, earlier), end - 1)
            period[start:end], end = number, start
    return period[places]


def _read(texts: pd.Series, what: str) -> np.ndarray:
    """Distinct texts as numbers or else as dates, with NaN for those that are not."""
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float)
    numbers = np.where(np.isinf(numbers), np.nan, numbers)
    if np.isnan(numbers).sum() * 2 <= len(numbers):
        return numbers
    dates = parse_dates(texts)
    plain = texts.str.fullmatch(f"{_YEAR_FIRST}|{_WITH_MONTH_NAME}") & dates.isna()
    if plain.any():
        dates = dates.where(~plain, _parsed(texts.where(plain)))
    days = to_days(dates).copy()
    year_last = texts.str.match(_YEAR_LAST).to_numpy()
    if year_last.any():
        days[year_last] = _day_or_month_first(texts[year_last], days[~year_last], what)
    return days


def _parsed(texts: pd.Series) -> pd.Series:
    return pd.to_datetime(texts, format="mixed", errors="coerce", utc=True)


def _day_or_month_first(texts: pd.Series, others: np.ndarray, what: str) -> np.ndarray:
    """Dates with the year last, in the one way of writing that fits them all."""
    first, second, year, clock = (part for _, part in texts.str.extract(_YEAR_LAST).items())
    # As in POSIX, the two-digit years 69 to 99 are those of the last century.
    year = year.where(year.str.len() == 4, np.where(year >= "69", "19", "20") + year)
    clock = clock.str.replace(r"^[ T,]+", " ", regex=True)

    def read(day: pd.Series, month: pd.Series) -> np.ndarray:
        written = year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + clock
        written = written.where(month.astype(int) <= 12)
        dates = parse_dates(written)
        return to_days(dates.where(dates.notna(), _parsed(written.where(dates.isna()))))

    day_first, month_first = read(first, second), read(second, first)
    if np.isnan(day_first).any() or np.isnan(month_first).any():
        return min(day_first, month_first, key=lambda days: np.isnan(days).sum())
    orders = [
        np.argsort(np.append(days, others), kind="stable") for days in (day_first, month_first)
    ]
    # Nobody writes the month first with points between the parts.
    if np.array_equal(orders[0], orders[1]) or texts.str.match(r"\d\d?\.").all():
        return day_first
    raise ValueError(
        f"{what} could have the day or the month first, as in "
        f"'{texts[day_first != month_first].iloc[0]}', and their order depends on it. Write them "
        "as year-month-day, such as 2024-03-31."
    )
