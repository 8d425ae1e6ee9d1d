"""Writes the icons that the style sheet names into resources/icons, from QtAwesome's Material Design Icons.

A style sheet takes only files. All other icons are characters of that font: see workbench/ui/widgets/icons.py.
"""

from pathlib import Path

import qtawesome
from fontTools.pens.svgPathPen import SVGPathPen
from fontTools.ttLib import TTFont
from PySide6.QtWidgets import QApplication

ICONS = Path(__file__).resolve().parents[1] / "resources" / "icons"
GREY = "#858d9b"
"""It shows on the dark theme and on the light one."""
COLOURS = {
    "arrow-left": GREY,
    "arrow-right": GREY,
    "arrow-up": GREY,
    "check-bold": "#ffffff",
    "chevron-down": GREY,
    "chevron-right": GREY,
    "close": GREY,
    "folder-plus-outline": GREY,
    "format-list-bulleted": GREY,
    "open-in-new": GREY,
    "table": GREY,
}


def as_svg(font: TTFont, character: str, colour: str) -> str:
    glyphs = font.getGlyphSet()
    pen = SVGPathPen(glyphs)
    glyphs[font.getBestCmap()[ord(character)]].draw(pen)
    size, top = font["head"].unitsPerEm, font["hhea"].ascent
    # A font's y axis points up, and SVG's points down.
    path = f'<path fill="{colour}" transform="scale(1,-1)" d="{pen.getCommands()}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 {-top} {size} {size}">{path}</svg>\n'


def main() -> None:
    _application = QApplication(["draw-icons", "-platform", "offscreen"])
    (font_file,) = (Path(qtawesome.__file__).parent / "fonts").glob("materialdesignicons6-webfont-[0-9]*.ttf")
    font = TTFont(font_file)
    for name, colour in COLOURS.items():
        (ICONS / f"{name}.svg").write_text(as_svg(font, qtawesome.charmap(f"mdi6.{name}"), colour), "utf-8")


if __name__ == "__main__":
    main()
