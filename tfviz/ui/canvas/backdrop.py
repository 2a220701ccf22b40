"""Keeps the last frame, so that panning and zooming need not paint every card again."""

import time

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, QTimer
from PySide6.QtGui import QPainter, QPixmap, QRegion
from PySide6.QtWidgets import QWidget

from tfviz.drawing.appearance import Appearance
from tfviz.drawing.scene import Detail, detail_for, paint_scene
from tfviz.drawing.theme import Theme
from tfviz.ui.canvas.camera import Camera

_QUICK = 0.012  # Seconds. A frame that took longer is stretched while the zoom changes.
_SETTLE_MILLISECONDS = 90


class Backdrop:
    def __init__(self, widget: QWidget) -> None:
        self._widget = widget
        self._pixmap = QPixmap()
        self._subject: tuple[Appearance, Theme, QSize, float] | None = None
        self._camera = Camera()
        self._detail = Detail.NEAR
        self._cost = 0.0
        self._settle = QTimer(widget, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._settle.timeout.connect(self._sharpen)

    def paint(
        self, painter: QPainter, theme: Theme, appearance: Appearance, camera: Camera
    ) -> None:
        size, ratio = self._widget.size(), self._widget.devicePixelRatioF()
        grid = camera.zoom * ratio  # On whole pixels, a kept frame and a new strip join exactly.
        camera = Camera(round(camera.x * grid) / grid, round(camera.y * grid) / grid, camera.zoom)
        detail = detail_for(appearance.layout, camera.shown(size), camera.zoom)
        same = self._subject == (appearance, theme, size, ratio)
        if same and camera.zoom != self._camera.zoom and self._cost > _QUICK:
            self._stretch(painter, theme, camera)
            return
        if not same or camera.zoom != self._camera.zoom or detail is not self._detail:
            self._subject = (appearance, theme, size, ratio)
            if self._pixmap.size() != size * ratio:
                self._pixmap = QPixmap(size * ratio)
            started = time.perf_counter()
            self._fill(QRegion(self._pixmap.rect()), camera, detail)
            self._cost = time.perf_counter() - started
        elif camera != self._camera:
            shift = (camera.to_widget(QPointF(self._camera.x, self._camera.y)) * ratio).toPoint()
            whole = self._pixmap.rect()
            self._pixmap.scroll(shift.x(), shift.y(), whole)
            self._fill(QRegion(whole) - QRegion(whole.translated(shift)), camera, detail)
        painter.drawPixmap(QRectF(self._widget.rect()), self._pixmap, QRectF(self._pixmap.rect()))

    def _fill(self, region: QRegion, camera: Camera, detail: Detail) -> None:
        assert self._subject
        appearance, theme, _, ratio = self._subject
        self._camera, self._detail = camera, detail
        pixels = camera._replace(zoom=camera.zoom * ratio)
        strip: QRect
        for strip in region:  # type: ignore[attr-defined]
            with QPainter(self._pixmap) as painter:
                painter.setClipRect(strip)
                painter.fillRect(strip, theme.canvas)
                painter.scale(pixels.zoom, pixels.zoom)
                painter.translate(-camera.x, -camera.y)
                corner = pixels.to_layout(QPointF(strip.topLeft()))
                rect = Camera(corner.x(), corner.y(), pixels.zoom).shown(strip.size())
                paint_scene(painter, theme, appearance, rect, camera.zoom, detail)

    def _stretch(self, painter: QPainter, theme: Theme, camera: Camera) -> None:
        left, top, right, bottom = self._camera.shown(self._widget.size())
        place = QRectF(*map(camera.to_widget, (QPointF(left, top), QPointF(right, bottom))))
        painter.fillRect(self._widget.rect(), theme.canvas)
        painter.drawPixmap(place, self._pixmap, QRectF(self._pixmap.rect()))
        self._settle.start()

    def _sharpen(self) -> None:
        self._subject = None
        self._widget.update()
