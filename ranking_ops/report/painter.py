"""A program that turns Vega-Lite text into PNG bytes, by name, from its input to its output.

vl-convert holds Python's global lock while it draws, so only another process can use another core.
This file imports nothing from the package, so that the process starts at once.
"""

import pickle
import sys
from io import BytesIO

import vl_convert
from PIL import Image


def to_svg(text: str) -> str:
    return vl_convert.vegalite_to_svg(text, allowed_base_urls=[])


def to_png(text: str) -> bytes:
    drawn, small = BytesIO(vl_convert.svg_to_png(to_svg(text), scale=1.5)), BytesIO()
    # A chart has few colours, and a palette makes its file a third of the size.
    Image.open(drawn).convert("RGB").quantize(dither=Image.Dither.NONE).save(small, "png")
    return small.getvalue()


if __name__ == "__main__":
    texts = pickle.load(sys.stdin.buffer)
    pickle.dump({name: to_png(text) for name, text in texts.items()}, sys.stdout.buffer)
