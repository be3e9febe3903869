"""A table as LaTeX that needs no package, in which users' text stays text."""

import re
import unicodedata

import pandas as pd

SPELT_OUT = {
    **{c: f"\\{c}" for c in "&%$#_"},
    # In LaTeX's default fonts these are other glyphs, or parts of ligatures.
    **{c: f"\\texttt{{\\char{ord(c)}}}" for c in '\\{}~^"`<>|'},
    "′": "$'$",
    "−": "$-$",
}
IN_EVERY_FONT = "ßøØłŁæÆœŒ×–—\u2018’“”"
ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"


def latex_table(cells: pd.DataFrame, caption: str) -> str:
    """A ``table`` of the text in ``cells``, with its ``caption``. Intervals get their own line."""
    lines = [_line(["Selector", *cells.columns]), "\\hline"]
    for name, row in cells.iterrows():
        parts = [re.sub(r"-(?=\d)", "−", cell).partition(" ") for cell in row]
        lines.append(_line([str(name), *(estimate for estimate, _, _ in parts)]))
        lines.append(_line(["", *(interval for _, _, interval in parts)], "\\scriptsize "))
    return "\n".join(
        [
            "\\begin{table}",
            "\\centering\\footnotesize\\setlength{\\tabcolsep}{3pt}",
            "\\renewcommand{\\arraystretch}{1.15}",
            f"\\begin{{tabular}}{{l{'r' * cells.shape[1]}}}",
            "\\hline",
            *lines,
            "\\hline",
            "\\end{tabular}",
            f"\\caption[A comparison of selectors]{{{escaped(caption)}}}",
            "\\end{table}\n",
        ]
    )


def escaped(text: str) -> str:
    """LaTeX that prints ``text``."""
    text = "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))
    return re.sub(r"-(?=-)", "-{}", text)  # two hyphens would become a dash


def _line(cells: list[str], size: str = "") -> str:
    line = " & ".join(size + escaped(cell) if cell else "" for cell in cells)
    if line.startswith(("[", "*")):  # or it would be an argument of the last line break
        line = "{}" + line
    return line + " \\\\"


def _character(c: str) -> str:
    if c in SPELT_OUT:
        return SPELT_OUT[c]
    if c in GREEK:
        name = unicodedata.name(c).split()[-1].replace("LAMDA", "LAMBDA")
        return f"$\\{name.title() if c.isupper() else name.lower()}$"
    if not c.isprintable():
        return f"[U+{ord(c):04X}]"
    if (
        c.isascii()
        or c in IN_EVERY_FONT
        or (c < "\u0180" and unicodedata.normalize("NFD", c)[-1] in ACCENTS)
    ):
        return c
    # pdfLaTeX stops at a character that it has no glyph for; XeLaTeX and LuaLaTeX do not.
    return f"\\ifdefined\\Umathchar {c}\\else[U+{ord(c):04X}]\\fi{{}}"
