"""LaTeX as MathML, which a browser shows with no script."""

import re
from functools import lru_cache

from latex2mathml.converter import convert

#: Where a browser would space or slant the converter's MathML otherwise than TeX does.
_AS_IN_TEX = (
    (r"<mrow />", "<mi></mi>"),  # an empty row counts as space, and a sign after it would be a prefix
    (r"<m[io]>:</m[io]><mo>&#x0003D;</mo>", "<mo>:=</mo>"),
    (r'<mo(?: movablelimits="true")?>(det|Pr|tr)</mo>(?=<mi|<msub|<mover)', r'<mi>\1</mi><mspace width="0.17em" />'),
    (r'<mo(?: movablelimits="true")?>(det|Pr|tr|min|max|lim)</mo>', r"<mi>\1</mi>"),
    (r"<m[io][^>]*>(&#x00(?:02F|39[1-9A-F]|3A[0-9]);)</m[io]>", r'<mi mathvariant="normal">\1</mi>'),
    (
        r"(<mo[^>]*>&#x0(?:003[CDE]|002[8C]|2248|226[45]);</mo>(?:<mspace[^>]*>)?)<mo>(?=&#x02212;)",
        r'\1<mo form="prefix">',
    ),
    (r"<msup>(<mi>\w</mi>)(<m[io]>&#x02032;</m[io]>)</msup>", r"\1\2"),  # the font's prime is already raised
    (r"<mo>(&#x02202;)</mo>", r"<mi>\1</mi>"),
    (r'<mo stretchy="false">(&#x0007C;)</mo>', r'<mi mathvariant="normal">\1</mi>'),
    (r"<mtext>&#x000A0;</mtext>", '<mspace width="0.3em" />'),
)


@lru_cache(maxsize=8192)
def mathml(latex: str, display: bool) -> str:
    inner = convert(latex, display="block" if display else "inline").partition(">")[2]
    for pattern, replacement in _AS_IN_TEX:
        inner = re.sub(pattern, replacement, inner)
    return ('<math displaystyle="true">' if display else "<math>") + inner
