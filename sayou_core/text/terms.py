"""Turning text into search terms. Notes and queries go through the same function."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from itertools import chain

# Scripts written without spaces, and Korean, whose particles attach to the word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff"
_ASCII_WORD = re.compile(r"[A-Za-z]\+\+(?!\w)|[A-Za-z]#(?!\w)|[A-Za-z0-9]+(?:_+[A-Za-z0-9]+)*")
_HUMP = r"[A-Z]{2,}s?(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[A-Z][0-9]*|[0-9]+"
_STROKED = str.maketrans("łŁøØđĐı", "lLoOdDi")  # Unicode does not decompose these
_TYPOGRAPHY = "‘’“”–—…·→\xa0"  # all that most English text has beyond ASCII
_MAX_TERM = 64

# The stemmer only strips endings. Forms that are also common nouns (left, saw) are not here.
_IRREGULAR = {
    form: forms[0]
    for forms in (
        group.split("/")
        for group in """
        become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought
        catch/caught child/children choose/chose/chosen come/came draw/drew/drawn drive/drove/driven
        eat/ate/eaten fall/fell/fallen feel/felt fight/fought find/found fly/flew/flown
        forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given go/went/gone/goes
        grow/grew/grown hear/heard hide/hid/hidden hold/held index/indices keep/kept know/knew/known
        lead/led lose/lost make/made man/men mean/meant meet/met pay/paid rebuild/rebuilt
        rewrite/rewrote/rewritten ride/rode/ridden run/ran say/said see/seen sell/sold send/sent
        show/shown sing/sang/sung sit/sat sleep/slept speak/spoke/spoken spend/spent stand/stood
        steal/stole/stolen swim/swam take/took/taken teach/taught tell/told
        throw/threw/thrown understand/understood wear/wore/worn win/won woman/women
        write/wrote/written
        """.split()
    )
    for form in forms[1:]
}


def terms(text: str) -> list[str]:
    """Lower-case words without accents; identifiers whole and in parts; CJK as character pairs."""
    return list(chain.from_iterable(words(text)))


def words(text: str) -> list[tuple[str, ...]]:
    """The terms of each word. An identifier's whole form comes first, then its parts."""
    # Before it is split: the month is no stop word, and "won't" has not won.
    if "May" in text:
        text = re.sub(r"(?<=[a-z0-9,] )May\b|\bMay(?=,? \d)", "Maymonth", text)
    text = text.replace("won't", "will not")
    for mark in "" if text.isascii() else _TYPOGRAPHY:
        text = text.replace(mark, " ")
    if text.isascii():
        return list(map(_split, _ASCII_WORD.findall(text)))
    # These patterns are slow to compile, so ASCII text never pays for them.
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    text = unicodedata.normalize("NFC", text).translate(_STROKED)
    found: list[tuple[str, ...]] = []
    for index, run in enumerate(re.split(f"([{_UNSPACED}]+)", text)):
        if index % 2:
            found += ((run[n : n + 2],) for n in range(max(len(run) - 1, 1)))
        else:
            spaced = re.findall(r"[A-Za-z](?:\+\+|#)(?!\w)|[\w\u0900-\u0963\u0966-\u0dff]+", run)
            found += (_split(bare) for word in spaced if (bare := word.strip("_")))
    return found


def is_unspaced(term: str) -> bool:
    return not term.isascii() and re.match(f"[{_UNSPACED}]", term) is not None


@lru_cache(maxsize=32768)
def _split(word: str) -> tuple[str, ...]:
    if "_" not in word and (word.islower() or word.istitle() or word.isupper() or word.isdigit()):
        term = word.casefold()[:_MAX_TERM]
        return (_IRREGULAR.get(term, term),)
    parts = re.findall(_HUMP, word) if word.isascii() else word.split("_")
    whole = word.replace("_", "").casefold()[:_MAX_TERM]
    if len(parts) < 2:
        return (whole,)
    return (whole, *(part.casefold()[:_MAX_TERM] for part in parts if part))
