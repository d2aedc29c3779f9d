"""quick3d.py SCENE.qml FRAMES OUTPUT: draws a scene whose root has a property `t`, and saves the last frame's bytes."""

import itertools
import sys
from pathlib import Path

import shiboken6
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QGuiApplication
from PySide6.QtQuick import QQuickView

scene, frames, output = sys.argv[1:]
application, view, counter = QGuiApplication(sys.argv), QQuickView(), itertools.count(1)
view.setSource(QUrl.fromLocalFile(scene))


def next_frame() -> None:
    if (frame := next(counter)) < int(frames):
        view.rootObject().setProperty("t", frame)
    elif frame == int(frames):
        picture = view.grabWindow()
        Path(output).write_bytes(picture.constBits())
        application.quit()


view.frameSwapped.connect(next_frame, Qt.QueuedConnection)
view.show()
application.exec()
# The view must go before the application does.
shiboken6.delete(view)
