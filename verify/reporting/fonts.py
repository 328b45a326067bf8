"""The fonts that a page carries for a machine with no mathematics font, cut from those that come with matplotlib.

A browser sets a variable as a letter of Unicode's mathematical alphabets, which text fonts lack, and stretches a
bracket only in a font with a MATH table.
"""

import io
from functools import cache
from pathlib import Path

import matplotlib

_ITALIC = [*range(0x1D434, 0x1D468), 0x210E]
_FURTHER = [*range(0x1D6FC, 0x1D71C), *range(0x1D5BA, 0x1D5D4), *map(ord, "⋯∼±∀∃ϕ𝒰𝒱")]
_SIGNS = [*range(0x20, 0x7F), *range(0x391, 0x3AA), *map(ord, "·×˙˜ˆ′″←→⇒∂∈∑−∗∣√∞∫≈≠≤≥⊤⋅ℝ𝔼")]
#: The family in the style sheet -> the file, and the characters that it gives. The first has a MATH table.
_CUTS = {
    "gameproof signs": ("DejaVuSerif.ttf", _SIGNS + _ITALIC),
    "gameproof letters": ("STIXGeneral.ttf", _FURTHER),
}
#: That table leaves a subscript on the line, and a superscript too high. These are in shares of an em.
_SCRIPTS = {"SubscriptShiftDown": 0.22, "SuperscriptShiftUp": 0.38, "SuperscriptBottomMin": 0.12}
#: Of a font's names, its copyright and its licence.
_NOTICES = [0, 13, 14]


@cache
def fallback_fonts() -> dict[str, bytes]:
    """As WOFF, by family."""
    from fontTools import subset  # only HTML needs it
    from fontTools.ttLib import TTFont

    options = subset.Options(hinting=False, name_IDs=_NOTICES, drop_tables=["FFTM", "GDEF", "GPOS", "GSUB", "kern"])
    fonts = {}
    for family, (file, characters) in _CUTS.items():
        font = TTFont(Path(matplotlib.get_data_path(), "fonts", "ttf", file), recalcTimestamp=False)
        cutter, written = subset.Subsetter(options), io.BytesIO()
        cutter.populate(unicodes=characters)
        cutter.subset(font)
        for name, share in _SCRIPTS.items() if "MATH" in font else ():
            getattr(font["MATH"].table.MathConstants, name).Value = round(share * font["head"].unitsPerEm)
        font.flavor = "woff"
        font.save(written)
        fonts[family] = written.getvalue()
    return fonts
