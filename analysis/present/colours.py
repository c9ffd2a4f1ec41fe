"""CSS colours, and shades of them that can be read on white."""

import colorsys
import re

Rgb = tuple[float, ...]
NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)"
FUNCTION = re.compile(rf"(rgb|hsl)a?\(\s*((?:{NUMBER}(?:%|deg)?(?:\s*[,/]\s*|\s+|(?=\)))){{3,4}})\)")


def rgb(colour: str) -> Rgb:
    """Each channel is from 0 to 1, as it shows on white. Anything that is not understood is a ValueError."""
    from PIL import ImageColor

    if not (call := FUNCTION.fullmatch(colour := colour.strip().lower())):
        red, green, blue, *alpha = (channel / 255 for channel in ImageColor.getrgb(colour))
    else:
        parts = re.findall(rf"({NUMBER})(%?)", call[2])
        scales = (255, 255, 255, 1) if call[1] == "rgb" else (360, 100, 100, 1)
        shares = [
            float(number) / (100 if sign else scale) for (number, sign), scale in zip(parts, scales, strict=False)
        ]
        red, green, blue, *alpha = (min(max(share, 0), 1) for share in shares)
        if call[1] == "hsl":
            red, green, blue = colorsys.hls_to_rgb(shares[0] % 1, blue, green)
    return tuple(1 - (1 - channel) * (alpha[0] if alpha else 1) for channel in (red, green, blue))


def hue_gap(one: str, other: str) -> float:
    """The share of the colour wheel that lies between them."""
    gap = abs(colorsys.rgb_to_hls(*rgb(one))[0] - colorsys.rgb_to_hls(*rgb(other))[0])
    return min(gap, 1 - gap)


def contrast_with_white(colour: str) -> float:
    """As WCAG 2 defines it, from 1 to 21."""
    red, green, blue = (each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in rgb(colour))
    return 1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)


def readable(colour: str, contrast: float) -> str:
    """The lightest shade of the colour that has this contrast with white."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*rgb(colour))
    shades = (colorsys.hls_to_rgb(hue, lightness * percent / 100, saturation) for percent in range(100, -1, -1))
    codes = ("#" + "".join(f"{round(255 * channel):02x}" for channel in shade) for shade in shades)
    return next(code for code in codes if contrast_with_white(code) >= contrast)
