import pytest
from hypothesis import given
from hypothesis import strategies as st

from fielddaemon_drivers.meter import NUMBER_ALONE, compile_pattern, find_reading
from fielddaemon_drivers.serial_lines import Splitter


def lines(*arrivals):
    splitter = Splitter(opened_at=0)
    return [line for now, data in arrivals for line in splitter.feed(data, now)]


@given(st.binary(max_size=60) | st.just(b"42.5\r\n\x0240\x03\r7\n"), st.integers(0, 60))
def test_lines_do_not_depend_on_how_the_bytes_arrive(data, cut):
    assert lines((5, data[:cut]), (5.1, data[cut:])) == lines((5, data))


@pytest.mark.parametrize(
    "arrivals",
    [
        [(0.1, b"2."), (0.3, b"5\r\n")],  # the tail of a line, on plugging in
        [(5, b"1"), (9, b"2.5\r\n")],  # a stray byte before a reading
        [(5, b"\xff2.5\r\n")],
        [(5, b"1" * 9000), (5, b"\n")],
    ],
)
def test_a_line_that_could_give_a_wrong_number_is_marked_and_the_next_is_good(arrivals):
    assert lines(*arrivals, (20, b"\x0240.1\x03\r")) == [None, "40.1"]


@pytest.mark.parametrize(
    ("pattern", "line", "value"),
    [
        (NUMBER_ALONE, "42,5", 42.5),
        (NUMBER_ALONE, "12 42.5", None),
        (r"(\d+);(?P<value>.*)", "12; 42.5", 42.5),
        (r"=(.*)", "=1e3", None),
        (r"=(\d)?", "=", None),
    ],
)
def test_a_pattern_finds_a_plain_number_or_nothing(pattern, line, value):
    assert find_reading(compile_pattern(pattern), line) == value
