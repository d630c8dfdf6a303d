"""Reading a report as its user would: its words, and the files behind its links."""

import csv
import io
import re
from base64 import b64decode
from html import unescape


def saved(page):
    """Each link's file by its name."""
    found = re.findall(r'<a download="([^"]+)" href="data:[^;]+;base64,([^"]*)"', page)
    return {name: b64decode(content) for name, content in found}


def saved_rows(page, name):
    return list(csv.DictReader(io.StringIO(saved(page)[name].decode("utf-8-sig"), newline="")))


def words(page):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())
