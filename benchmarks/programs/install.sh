#!/usr/bin/env bash
# install.sh FOLDER: installs the eight programs that benchmarks/layer_programs.py runs.
#
# It is for Debian 12 or later, with micromamba. Debian's packages go in system-wide, and the rest in FOLDER.
set -euo pipefail
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
mkdir -p "$1"
cd "$1"

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

conda_prefix() {
    [[ -d $1/conda-meta ]] ||
        micromamba create --yes --quiet --prefix "$PWD/$1" --override-channels --channel conda-forge "${@:2}"
}

as_root apt-get update -qq
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    xvfb xauth valgrind faketime vulkan-tools glmark2-x11 libgl1-mesa-dri libegl1 libopengl0 libxkbcommon-x11-0 \
    python3-venv libxcb-{cursor0,icccm4,keysyms1,shape0,image0,render-util0} fontconfig fonts-dejavu-core
# Debian 12's lavapipe lacks the shader objects that FFmpeg uses.
conda_prefix lavapipe mesa-lavapipe libvulkan-loader
conda_prefix ffmpeg ffmpeg
conda_prefix llama 'llama.cpp=9222=cpu*' # This build includes Vulkan.

[[ -x python/bin/pip ]] || python3 -m venv python
python/bin/pip install --quiet --disable-pip-version-check pygfx pillow PySide6-Essentials PySide6-Addons gguf
python/bin/pip install --quiet --disable-pip-version-check --no-deps ncnn
python/bin/python "$here/tiny_model.py" tiny.gguf
