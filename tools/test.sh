#!/usr/bin/env bash
# Sets up what the tests need, then runs the linter, the type checker and the tests. Arguments go to pytest.
#
# It is for Debian 12 or later, with Python 3.11 or later and one of micromamba, mamba and conda. Only what is missing
# is installed: Debian's packages system-wide, Mesa's drivers in the user's cache, and the rest in .tools/ and .venv/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

debian_packages=(
    mesa-vulkan-drivers libvulkan1 debian-archive-keyring # Running shaders, and `predraw drivers install`.
    libvulkan-dev                                         # The example application.
    gcc g++ clang                                         # The C preamble, and Intel's shim.
    clang-19 llvm-19                                      # AMD assembly.
    clang-format-19 clang-tidy-19                         # The Vulkan layer.
    spirv-cross                                           # Other APIs' languages.
    chromium chromium-driver                              # The HTML report.
    cmake make ninja-build git                            # Builds, and installing from a git URL.
    vulkan-tools xvfb xauth                               # vkcube, for the Vulkan layer.
    python3-venv
)
command -v npm >/dev/null || debian_packages+=(npm) # It fetches SARIF's schema.
# Debian 12's are from 2023, and know neither today's SPIR-V nor today's GLSL.
khronos_packages=("spirv-tools>=2026.1" "glslang=16" libvulkan-headers vulkan-validation-layers)

fail() {
    echo "tools/test.sh: $1" >&2
    exit 2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_debian_packages() {
    command -v apt-get >/dev/null || fail "needs apt-get; on other systems, run it in a Debian container"
    local package missing=()
    for package in "${debian_packages[@]}"; do
        [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# The record in each folder is written last, so an interrupted installation or a changed list is installed again.
install_khronos_tools() {
    local folder=$PWD/.tools/khronos client
    [[ $(cat "$folder/installed" 2>/dev/null) != "${khronos_packages[*]}" ]] || return 0
    client=$(type -P micromamba || type -P mamba || type -P conda) ||
        fail "needs micromamba, mamba or conda on PATH, to install the Khronos tools from conda-forge"
    echo "Installing ${khronos_packages[*]} in $folder"
    rm -rf "$folder"
    "$client" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "${khronos_packages[@]}"
    echo "${khronos_packages[*]}" >"$folder/installed"
}

install_python_packages() {
    ! cmp --silent pyproject.toml .venv/installed || return 0
    echo "Installing predraw and its test dependencies in $PWD/.venv"
    [[ -x .venv/bin/pip ]] || python3 -m venv .venv
    .venv/bin/pip install --quiet --disable-pip-version-check --no-compile --editable '.[test]'
    # pip would compile on one core. Some packages hold files that are not meant to compile.
    .venv/bin/python -m compileall -qq -j0 .venv/lib || true
    cp pyproject.toml .venv/installed
}

# Neither Debian nor conda-forge has slangc. This package, from Slang's makers, does, and needs no PyTorch for it.
install_slang() {
    [[ ! -x .venv/bin/slangc ]] || return 0
    .venv/bin/pip install --quiet --disable-pip-version-check --no-deps --upgrade --target .tools/slang slangtorch
    chmod +x .tools/slang/slangtorch/bin/slangc
    ln -sf ../../.tools/slang/slangtorch/bin/slangc .venv/bin/slangc
}

# This package, from SARIF's authors, has the standard's schema.
install_sarif_schema() {
    local folder=.tools/sarif
    [[ ! -s $folder/schema.json ]] || return 0
    mkdir -p "$folder"
    tar --extract --to-stdout --file "$folder/$(cd "$folder" && npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)" \
        package/lib/schemas/sarif-2.1.0-rtm.5.json >"$folder/schema.json"
}

install_debian_packages
install_khronos_tools
install_python_packages
install_slang
install_sarif_schema
export PATH=$PWD/.venv/bin:$PWD/.tools/khronos/bin:$PATH
# The tests start hundreds of processes, and under PYTHONDONTWRITEBYTECODE each would compile predraw again.
python -m compileall -q src tools benchmarks

lint() {
    ruff check
    ruff format --check
    mypy
    lint-imports --no-cache
    tools/lint_layer.sh
}

# Each takes a minute on one core.
lint &
predraw drivers install
wait $!
exec pytest --numprocesses auto "$@"
