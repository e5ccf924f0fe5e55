from datetime import datetime

import pytest

from medner.sources.dates import parse_date


@pytest.mark.parametrize(
    "value",
    [
        "2024-03-05",
        "2024/3/5",
        "2024.03.05",
        "２０２４年３月５日",
        "20240305",
        "45356",
        "05-MAR-2024",
    ],
)
def test_days(value):
    assert parse_date(value) == datetime(2024, 3, 5)


@pytest.mark.parametrize(
    "value",
    [
        "2024-03-25 14:30:00.0",
        "2024-03-25T14:30:00+08:00",
        "2024年3月25日14时30分",
        "2024/3/25 下午2:30",
        "20240325143000",
        "25/03/2024 14:30",
        "3/25/2024 2:30 PM",
        "1711377000000",
    ],
)
def test_times(value):
    assert parse_date(value) == datetime(2024, 3, 25, 14, 30)


@pytest.mark.parametrize(
    "value", ["01/02/2024", "2024-02-30", "2024年3月", "24-03-05", "12", "不详"]
)
def test_nothing_is_guessed(value):
    assert parse_date(value) is None
