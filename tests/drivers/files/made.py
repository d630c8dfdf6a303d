"""Instrument files of our own making, laid out as the vendors' are."""

import struct

import numpy as np

NM = np.arange(350.0, 2501)


def leaf(nm=NM, brightness=1.0):
    return brightness * (0.05 + 0.4 / (1 + np.exp((715 - nm) / 12)) - 0.25 / (1 + np.exp((1350 - nm) / 80)))


def asd(reflectance, first=350.0, step=1.0, magic=b"as7", quantity=1, referenced=True, alarms=0, gps=(0, 0, 0)):
    old = magic == b"ASD"
    header = bytearray(484)
    header[:3] = magic
    struct.pack_into("<6h", header, 160, 30, 15, 9, 2, 5, 124)
    header[181], header[186], header[199], header[422] = 1, quantity, 0 if old else 2, alarms
    struct.pack_into("<2f", header, 191, first, step)
    struct.pack_into("<H", header, 204, len(reflectance))
    struct.pack_into("<3d", header, 350, *gps)
    struct.pack_into("<H", header, 400, 18001)
    struct.pack_into("<2f", header, 444, 1000, 1800)
    if old:
        return bytes(header) + np.asarray(reflectance, "<f4").tobytes()
    white = np.full(len(reflectance), 2.0**14, "<f8")
    about_reference = struct.pack("<h2dH", -referenced, 0, 0, 5) + b"panel"
    return bytes(header) + (reflectance * white).tobytes() + about_reference + white.tobytes()


def sed(reflectance, nm=NM):
    head = "Comment: \nVersion: 2.2\nInstrument: PSR_SN42 [3]\nDate: 06/02/2024,06/02/2024\nTime: 09:00:00,09:15:30\n"
    head += f"Channels: {len(nm)}\nData:\nWvl\tRad. (Ref.)\tRad. (Target)\tTgt./Ref. %\n"
    return (head + "".join(f"{w}\t1\t{r}\t{100 * r:.4f}\n" for w, r in zip(nm, reflectance, strict=True))).encode()


def sig(reflectance, nm=NM):
    head = "/*** Spectra Vista SIG Data ***/\ninstrument= HI: 42 (HR-1024i)\nlatitude= 3330.0S, 3330.0S\n"
    head += "longitude= 07030.0W, 07030.0W\ndata= \n"
    return (head + "".join(f"{w}  1  {r}  {100 * r:.4f}\n" for w, r in zip(nm, reflectance, strict=True))).encode()


def viewspec(reflectance, nm=NM):
    head = (
        f"\nText conversion of header file a\nxmin = {nm[0]} xmax= {nm[-1]}\nData is compared to a white reference:\n"
    )
    rows = "".join(f"{w}\t {r} \n" for w, r in zip(nm, reflectance, strict=True))
    return f"{head}Wavelength\ta.asd\n{rows}".encode()
