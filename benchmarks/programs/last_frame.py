"""last_frame.py OUTPUT COMMAND...: runs each shell command, and saves the last picture that its window showed.

A window without a background keeps the pixels of those that were above it. That needs an X server with no window
manager, such as Xvfb.
"""

import subprocess
import sys
from ctypes import CDLL, POINTER, Structure, c_int, c_ulong, c_void_p, string_at

WIDTH, HEIGHT, Z_PIXMAP = 640, 600, 2


class Image(Structure):
    _fields_ = (("shape", c_int * 4), ("data", c_void_p))


x11 = CDLL("libX11.so.6")
x11.XOpenDisplay.restype, x11.XGetImage.restype = c_void_p, POINTER(Image)
x11.XDefaultRootWindow.restype = x11.XCreateWindow.restype = c_ulong
display = c_void_p(x11.XOpenDisplay(None))
root = c_ulong(x11.XDefaultRootWindow(display))
backdrop = c_ulong(x11.XCreateWindow(display, root, 0, 0, WIDTH, HEIGHT, 0, 0, 0, None, c_ulong(0), None))
x11.XMapWindow(display, backdrop)
x11.XSync(display, False)
with open(sys.argv[1], "wb") as output:
    for command in sys.argv[2:]:
        subprocess.run(command, shell=True, check=True)
        image = x11.XGetImage(display, backdrop, 0, 0, WIDTH, HEIGHT, c_ulong(-1), Z_PIXMAP)
        output.write(string_at(image.contents.data, 4 * WIDTH * HEIGHT))
