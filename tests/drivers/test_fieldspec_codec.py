"""Framing and arithmetic, without sockets."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fielddaemon_drivers.errors import DriverError
from fielddaemon_drivers.fieldspec import (
    Instrument,
    Scan,
    Settings,
    dark_corrected,
    is_dark,
    protocol,
    reflectance,
)
from tests.drivers.transcript import DARK, LIGHT, words

UNIT = Instrument(1, 3.0, (1000, 1830), dark_correction=4)
SETTINGS = Settings(3, (16, 16), (2048, 2048))


def scan(counts, drift=1802):
    return Scan(counts.astype("f4"), drift, SETTINGS, 10, UNIT)


@pytest.mark.parametrize(
    "command",
    ["SAVE", "ERASE", "INIT,1,X,1", "INIT,2,SerialNumber,5", "INIT,0,X\nSAVE", "A,1,1ERASE", "V\n", ""],
)
def test_nothing_that_writes_the_flash_can_be_sent(command):
    with pytest.raises(ValueError, match="may send"):
        protocol.encode(command)


def test_reply_sizes():
    sizes = {"V": 50, "ABORT": 50, "INIT,0,X": 50, "RESTORE,1": 7616, "OPT,7": 28, "IC,2,3,1": 20, "A": 8860}
    assert {command: protocol.reply_size(command, 1.3) for command in sizes} == sizes
    assert protocol.reply_size("A,1,5", 1.2) == 8612


@given(
    st.lists(
        st.tuples(
            st.sampled_from([b"", b"hello\n", b"Trigger", b"Trigger\r\n", b"Trigger\0\0\0", b"TTrigger"]),
            st.sampled_from(range(100, 1000, 100)),
            st.binary(min_size=16, max_size=16) | st.just(b"Trigger\0\0\0dTrigg"),
        ),
        max_size=5,
    ),
    st.just(range(200)) | st.sets(st.integers(0, 200)),
)
def test_decoder_is_indifferent_to_how_bytes_are_cut(parts, cuts):
    sent = [words(header) + body.ljust(16) for _, header, body in parts]
    stream = b"".join(text + record for (text, _, _), record in zip(parts, sent, strict=True))
    decoder, received = protocol.Decoder(), []
    for start, end in pairwise([0, *sorted(cuts), 1000]):
        decoder.feed(stream[start:end])
        while record := decoder.record(20):
            received.append(record)
    assert received == sent
    assert decoder.triggered == any(b"Trigger" in text for text, _, _ in parts)


@pytest.mark.parametrize(("sign", "expected"), [(-1, 986), (1, 1014)])
def test_drift_sign_applies_to_vnir_only(sign, expected):
    signal = dark_corrected(scan(DARK + 1000, drift=1812), scan(DARK + np.r_[[0] * 651, [99] * 1500]), sign)
    assert set(signal[:651]) == {expected}
    assert set(signal[651:]) == {1000}


def test_reflectance_needs_the_same_settings_and_a_lit_band():
    white = LIGHT.copy()
    white[1500] = -3
    assert np.flatnonzero(np.isnan(reflectance(scan(LIGHT), scan(white), scan(DARK)))).tolist() == [1500]
    other = replace(scan(LIGHT), settings=replace(SETTINGS, gains=(16, 32)))
    with pytest.raises(DriverError, match="settings changed"):
        reflectance(other, scan(white), scan(DARK))


@pytest.mark.parametrize("drift", [0, 100, 1802])
def test_is_dark(drift):
    rough = DARK + np.random.default_rng(0).normal(0, 30, 2151) + np.linspace(-50, 150, 2151)
    rough[300] = 9000  # a hot pixel
    rough[651:] = 30000  # the shutter covers only the VNIR
    assert is_dark(scan(rough, drift))
    for lit in (LIGHT, DARK + 0.02 * (LIGHT - DARK), DARK + 30000, np.full(2151, 65535)):
        assert not is_dark(scan(lit, drift))
