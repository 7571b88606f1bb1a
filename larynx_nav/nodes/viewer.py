"""The operator's view in a plain window. Tk, because pip's headless OpenCV has no windows."""

import time
import tkinter
from typing import Any

import cv2
import rclpy
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.encodings import to_bgr
from larynx_nav.nodes import topics
from larynx_nav.nodes.main import ros_context

STALE_S = 0.4


class Viewer(Node):  # type: ignore[misc]
    def __init__(self, window: tkinter.Tk, namespace: str | None) -> None:
        super().__init__("viewer")
        self._namespace, self._subscribed, self._shown_s = namespace, False, 0.0
        self._picture = tkinter.PhotoImage()
        self._label = tkinter.Label(window, background="black", foreground="white", font=("", 20))
        self._label.pack(expand=True, fill="both")
        self.create_timer(0.1, self._watch)

    def _watch(self) -> None:
        text = "NO LIVE PICTURE"
        if not self._subscribed:
            suffix = f"/{(self._namespace or '').strip('/')}/{topics.OVERLAY.name}".replace(
                "//", "/"
            )
            names = [name for name, _ in self.get_topic_names_and_types() if name.endswith(suffix)]
            names = [name for name in names if self._namespace is None or name == suffix]
            if len(names) == 1:
                self.create_subscription(
                    topics.OVERLAY.type, names[0], self._show, qos_profile_sensor_data
                )
                self._subscribed = True
            elif names:
                text = "Choose with --namespace:\n" + "\n".join(names)
        if time.monotonic() - self._shown_s > STALE_S:
            self._label.configure(image="", text=text)

    def _show(self, message: Any) -> None:
        self._picture.configure(data=cv2.imencode(".ppm", to_bgr(message))[1].tobytes())
        self._label.configure(image=self._picture)
        self._shown_s = time.monotonic()


def show(namespace: str | None) -> None:
    try:
        window = tkinter.Tk()
    except tkinter.TclError as error:
        raise LarynxNavError(f"Cannot open a window ({error}); run this on a desktop.") from error
    window.title("larynx_nav")
    window.geometry("640x696")
    closed = tkinter.BooleanVar(value=False)
    window.protocol("WM_DELETE_WINDOW", lambda: closed.set(True))
    with ros_context():
        viewer = Viewer(window, namespace)
        while not closed.get():
            rclpy.spin_once(viewer, timeout_sec=0.02)
            window.update()
