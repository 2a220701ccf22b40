"""Fits a picture to an input's size and channels."""

import math
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from tfviz import limits
from tfviz.errors import FeedError
from tfviz.feeds.dtypes import Array, Family, family_of, numpy_dtype
from tfviz.feeds.fitting import check_size, convert
from tfviz.feeds.scaling import Scaling
from tfviz.graph.nodes import Shape, TensorSpec, shape_text

_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")


def read_picture(path: Path, spec: TensorSpec, name: str, scaling: Scaling | None) -> Array:
    dtype = spec.dtype or "float32"
    target = numpy_dtype(dtype, name)
    picture = _opened(path)
    axes, sizes = _layout(spec.shape, name, path)
    own_channels = 1 if Image.getmodebase(picture.mode) == "L" else 3
    height, width = sizes.get("h") or picture.height, sizes.get("w") or picture.width
    channels = sizes.get("c", 1) or own_channels
    batch = sizes.get("n") or 1
    check_size((batch, height, width, channels), np.dtype(np.float32), name)
    if channels != 4 and picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    picture = picture.convert(_MODES[channels]).resize((width, height), Image.Resampling.BILINEAR)
    pixels = np.asarray(picture).reshape(1, height, width, channels).repeat(batch, axis=0)
    if "c" in axes and axes.index("c") < axes.index("h"):
        pixels = pixels.transpose(0, 3, 1, 2)
    actual = {"n": batch, "h": height, "w": width, "c": channels, "f": height * width * channels}
    pixels = pixels.reshape([actual[axis] for axis in axes])
    if family_of(target) is Family.BOOL:
        return pixels > 127
    return convert((scaling or Scaling.usual_for(spec)).apply(pixels), dtype, name)


def _opened(path: Path) -> Image.Image:
    too_large = FeedError(f"{path} is past the limit of {limits.PICTURE_PIXELS:,} pixels.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > limits.PICTURE_PIXELS:
                raise too_large
            picture = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError) as error:
        raise FeedError(f"{path} is damaged, or is not a picture: {error}.") from None
    if picture.mode.startswith("I"):  # Pillow's own conversion would clip 16 bits, not scale them.
        return Image.fromarray((np.asarray(picture) // 257).clip(0, 255).astype(np.uint8))
    if picture.mode == "F":
        raise FeedError(f"{path} holds floats of no known range. Save them as .npy and feed that.")
    return picture


def _layout(shape: Shape | None, name: str, path: Path) -> tuple[str, dict[str, int | None]]:
    """Names each axis: n the batch, h, w, c the channels, or f for all three flattened."""
    shape = (None,) * 4 if shape is None else shape
    layouts = {4: ("nhwc", "nchw"), 3: ("hwc", "nhw", "chw"), 2: ("nf", "hw"), 1: ("f",)}
    for axes in layouts.get(len(shape), ()):
        sizes = dict(zip(axes, shape, strict=True))
        if "f" in sizes:
            flat = sizes["f"] or 0
            square = [(math.isqrt(flat // depth), depth) for depth in (1, 3)]
            fitting = [(side, depth) for side, depth in square if side * side * depth == flat]
            if not fitting or sizes.get("n") not in (None, 1):
                continue
            sizes["h"], sizes["c"] = fitting[0]
            sizes["w"] = sizes["h"]
        if sizes.get("c") in (None, *_MODES) and 0 not in sizes.values():
            return axes, sizes
    raise FeedError(
        f"{name} has shape {shape_text(shape)}, which the picture {path} cannot fill. A picture "
        "needs a height, a width and 1, 3 or 4 channels, or a flattened square."
    )
