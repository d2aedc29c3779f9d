"""ncnn_net.py RUNS OUTPUT: runs a small convolutional network, and saves its result as 32-bit floats."""

import sys
import tempfile
from pathlib import Path

import ncnn
import numpy as np

LAYERS = """7767517
8 8
Input in 0 1 in
Convolution c1 1 1 in a 0=16 1=3 3=2 4=1 5=1 6=432 9=1
ConvolutionDepthWise d 1 1 a b 0=16 1=3 4=1 5=1 6=144 7=16 9=1
Convolution c2 1 1 b c 0=32 1=1 5=1 6=512 9=1
Pooling p 1 1 c d 0=0 1=2 2=2
Interp i 1 1 d e 0=2 1=2.0 2=2.0
Pooling g 1 1 e f 0=1 4=1
Softmax s 1 1 f out
"""
WEIGHTS_AND_BIASES = (432 + 16, 144 + 16, 512 + 32)

runs, output = sys.argv[1:]
random = np.random.default_rng(0)
net = ncnn.Net()
net.opt.use_vulkan_compute = True
net.set_vulkan_device(0)
with tempfile.TemporaryDirectory() as folder:
    layers, weights = Path(folder, "net.param"), Path(folder, "net.bin")
    layers.write_text(LAYERS)
    arrays = ((random.standard_normal(count) * 0.2).astype("f") for count in WEIGHTS_AND_BIASES)
    # Four zero bytes mark an array as plain floats.
    weights.write_bytes(b"".join(bytes(4) + array.tobytes() for array in arrays))
    net.load_param(str(layers))
    net.load_model(str(weights))
picture = random.random((3, 224, 224), "f")
for _ in range(int(runs)):
    extractor = net.create_extractor()
    extractor.input("in", ncnn.Mat(picture))
    scores = np.array(extractor.extract("out")[1])
    del extractor
scores.tofile(output)
net.clear()
