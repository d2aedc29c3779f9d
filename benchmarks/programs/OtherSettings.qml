// Dithered occlusion and cascaded shadows, which make every guard from scene.qml fail.
OtherScene { unusual: true }
