"""matplotlib's SVG renderer, made to follow the theme and to measure what it draws."""

import math
import re
from io import StringIO
from typing import Any

import numpy as np
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_hex
from matplotlib.transforms import Affine2D

from mlblog.execute.figures import lettering
from mlblog.execute.figures.theme import OPAQUE, Backdrops, Box, intersection, is_ink, is_pale, union

_BACKGROUND_OWNERS = ("figure", "subfigure", "axes", "legend", "pane3d")
_NO_METADATA = dict.fromkeys(["Format", "Type", "Creator", "Date"])
_GEOMETRY = re.compile(r' (?:d|x|y)="[^"]*"')
_SPARE_DIGITS = re.compile(r"(?<=\.\d\d)\d+")
_LAYOUT = re.compile(r"<!--.*?-->|\n *", re.DOTALL)


class Renderer(RendererSVG):
    def __init__(self, width: float, height: float, image_dpi: float) -> None:
        self._file = StringIO()
        super().__init__(width, height, self._file, image_dpi=image_dpi, metadata=_NO_METADATA)
        self.writer.flush()
        self._start = self._file.tell()
        self._groups: list[str] = []
        self._background_of = ""  # the group whose first shape is yet to come
        self._boxes: list[Box] = []
        self._backdrops = Backdrops()
        self._adapts_fill = self._adapts_stroke = False
        self._fill: str | None = None

    def body(self) -> str:
        self.finalize()
        svg = self._file.getvalue()[self._start :].rpartition("</svg>")[0]
        return _LAYOUT.sub("", _GEOMETRY.sub(lambda match: _SPARE_DIGITS.sub("", match[0]), svg))

    def box(self) -> Box:
        left, low, right, high = union(self._boxes or [(0, 0, self.width, self.height)])
        return left, self.height - high, right, self.height - low

    def open_group(self, s: str, gid: str | None = None) -> None:
        self._groups.append(s)
        if s != "patch":
            self._background_of = s if s in _BACKGROUND_OWNERS else ""

    def close_group(self, s: str) -> None:
        self._groups.pop()
        if self._groups[-1:] != ["pane3d"]:
            self._background_of = ""

    def draw_path(self, gc: Any, path: Any, transform: Any, rgbFace: Any = None) -> None:
        vertices = path.vertices if path.codes is None else path.vertices[path.codes != path.CLOSEPOLY]
        box = self._extent(gc, transform.transform(vertices))
        if not box:
            return
        self._adapts_fill = self._adapts_stroke = self._backdrops.follows_theme(box)
        is_solid = rgbFace is not None and _opacity(gc, rgbFace) >= OPAQUE
        # With its frame off, the first shape in an axes is data, which is clipped.
        is_background = self._background_of and gc.get_clip_rectangle() is None
        if rgbFace is not None and is_background and self._adapts_fill and is_pale(rgbFace):
            self._draw_background(gc, path, transform, rgbFace, box)
            return
        if self._background_of == "figure" and is_solid:  # reaches wherever the crop does
            self.writer.element(
                "rect", x="-9999", y="-9999", width="29999", height="29999", fill=to_hex(rgbFace)
            )
            self._backdrops.add((-9999, -9999, 20000, 20000))
            return
        super().draw_path(gc, path, transform, rgbFace)
        if self._background_of != "figure":
            self._boxes.append(box)
        if is_solid and "line2d" not in self._groups:
            self._backdrops.add(box, transform.transform_path(path), self._adapts_fill and is_ink(rgbFace))

    def _draw_background(self, gc: Any, path: Any, transform: Any, colour: Any, box: Box) -> None:
        owner = self._background_of
        if owner == "legend":
            self._fill = f"var(--paper,{to_hex(colour)})"
            self._backdrops.add(box, follows_theme=True)
        elif min(colour[:3]) < 1 and owner != "figure":
            self._fill = f"var(--panel,{to_hex(colour)})"
        else:
            self._fill = "none"
        if self._fill != "none" or gc.get_linewidth():
            super().draw_path(gc, path, transform, colour)
        if owner != "figure":
            self._boxes.append(box)
        self._fill = None

    def draw_markers(
        self, gc: Any, marker_path: Any, marker_trans: Any, path: Any, trans: Any, rgbFace: Any = None
    ) -> None:
        if len(marker_path.vertices) and (box := self._extent(gc, trans.transform(path.vertices))):
            self._adapts_fill = self._adapts_stroke = self._backdrops.follows_theme(box)
            reach = 0 if gc.get_clip_rectangle() else abs(marker_trans.transform(marker_path.vertices)).max()
            self._boxes.append((box[0] - reach, box[1] - reach, box[2] + reach, box[3] + reach))
        super().draw_markers(gc, marker_path, marker_trans, path, trans, rgbFace)

    def draw_path_collection(self, gc: Any, *arguments: Any, **options: Any) -> None:  # type: ignore[override]
        master, paths, _, offsets, offset_transform, faces, edges = arguments[:7]
        points = offset_transform.transform(offsets) if len(offsets) else np.zeros((1, 2))
        if len(points) == 1 and len(paths):
            points = master.transform(np.concatenate([path.vertices for path in paths])) + points
        clip = gc.get_clip_rectangle()
        box = self._extent(gc, points) or (tuple(clip.extents) if clip else None)
        follows_theme = not box or self._backdrops.follows_theme(box)
        # Among several colours, black is a value.
        self._adapts_fill, self._adapts_stroke = (follows_theme and _is_uniform(c) for c in (faces, edges))
        super().draw_path_collection(gc, *arguments, **options)
        if box:
            self._boxes.append(tuple(clip.extents) if clip else box)
            is_field = self._groups[-1].endswith(("Mesh", "ContourSet"))
            if is_field and len(faces) and _opacity(gc, np.mean(faces, axis=0)) >= OPAQUE:
                self._backdrops.add(box)

    def draw_gouraud_triangles(
        self, gc: Any, triangles_array: Any, colors_array: Any, transform: Any
    ) -> None:
        if box := self._extent(gc, transform.transform(triangles_array.reshape(-1, 2))):
            self._boxes.append(box)
            self._backdrops.add(box)
        super().draw_gouraud_triangles(gc, triangles_array, colors_array, transform)

    def draw_image(self, gc: Any, x: float, y: float, im: Any, transform: Any = None) -> None:
        if not im.size:
            return
        placing = transform or Affine2D().scale(im.shape[1], im.shape[0]).scale(72 / self.image_dpi)
        box = self._extent(gc, placing.transform([(0, 0), (0, 1), (1, 0), (1, 1)]) + np.array([x, y]))
        sample = im[:: 1 + im.shape[0] // 100, :: 1 + im.shape[1] // 100]
        is_solid = sample[..., 3].mean() >= OPAQUE * 255
        visible = sample[sample[..., 3] > 32]
        is_ink_only = bool(box and not is_solid and len(visible)) and is_ink(visible.max(axis=0) / 255)
        depth = self.writer.start("g", {"class": "ink"}) if is_ink_only else None
        super().draw_image(gc, x, y, im, transform)
        if depth is not None:
            self.writer.close(depth)
        if box:
            self._boxes.append(box)
            if is_solid:
                self._backdrops.add(box)

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> tuple[float, float, float]:
        return lettering.measure(s, prop, ismath)

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        width, height, descent = lettering.measure(s, prop, ismath)
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        corners = [
            (x + along * cos - up * sin, self.height - y + along * sin + up * cos)
            for along in (0, width)
            for up in (-descent, height - descent)
        ]
        if not s.strip() or not (box := self._extent(gc, np.array(corners))):
            return
        self._boxes.append(box)
        colour = gc.get_rgb()
        fill = to_hex(colour)
        is_adaptive = is_ink(colour) and self._backdrops.follows_theme(box)
        style = f"fill:var(--ink,{fill})" if is_adaptive else f"fill:{fill}"
        if (opacity := _opacity(gc, colour)) < 1:
            style += f";opacity:{opacity:.3g}"
        clip = self._get_clip_attrs(gc)  # type: ignore[attr-defined]
        depth = self.writer.start("g", clip) if clip else None
        placing = f"translate({x:.2f} {y:.2f})" + (f" rotate({-angle:.4g})" if angle else "")
        lettering.write(self.writer, s, prop, ismath, mtext, placing, style)
        if depth is not None:
            self.writer.close(depth)

    def _get_style_dict(self, gc: Any, rgbFace: Any) -> dict[str, str]:
        style: dict[str, str] = super()._get_style_dict(gc, rgbFace)  # type: ignore[misc]
        if self._fill:
            style["fill"] = self._fill
        elif self._adapts_fill and rgbFace is not None and is_ink(rgbFace) and not gc.get_hatch():
            style["fill"] = f"var(--ink,{to_hex(rgbFace)})"
        if self._adapts_stroke and "stroke" in style:
            is_grid = any(group in ("xtick", "ytick", "grid3d", "legend") for group in self._groups[-2:])
            if is_ink(gc.get_rgb()):
                style["stroke"] = f"var(--ink,{style['stroke']})"
            elif is_pale(gc.get_rgb()) and is_grid and (self._fill or "legend" not in self._groups):
                style["stroke"] = f"var(--grid,{style['stroke']})"
        return style

    def _extent(self, gc: Any, points: Any) -> Box | None:
        """Around the points that can be seen, from the bottom left."""
        points = np.asarray(points)
        if not np.isfinite(points).all():
            points = points[np.isfinite(points).all(axis=1)]
        if not len(points):
            return None
        box: Box = (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())
        if (clip := gc.get_clip_rectangle()) is not None:
            box = intersection(box, tuple(clip.extents.tolist()))
        # A stray mark far outside must not shrink the figure to a dot.
        box = intersection(box, (-2 * self.width, -2 * self.height, 3 * self.width, 3 * self.height))
        return box if box[0] <= box[2] + 1 and box[1] <= box[3] + 1 else None


def _opacity(gc: Any, colour: Any) -> float:
    return float(gc.get_alpha() if gc.get_forced_alpha() or len(colour) < 4 else colour[3])


def _is_uniform(colours: Any) -> bool:
    return len(colours) < 2 or bool((np.asarray(colours)[:, :3] == colours[0][:3]).all())
