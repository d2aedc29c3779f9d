#!/usr/bin/env bash
# Checks the Vulkan layer's C++: its format, the linter, and both compilers' warnings as errors. With --fix, it formats.
#
# Users' builds leave the warnings off, so that a newer compiler cannot break them.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
sources=$PWD/src/predraw/layer/native

[[ ${1-} != --fix ]] || clang-format-19 -i "$sources"/*.{h,cpp}
clang-format-19 --dry-run --Werror "$sources"/*.{h,cpp}

# As one file, which is how it is built, and ten times quicker.
whole=$(mktemp --suffix .cpp)
trap 'rm -f "$whole"' EXIT
printf '#include "%s"\n' "$sources"/*.cpp >"$whole"
flags=(-std=c++17 -fno-exceptions -fno-rtti -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
    -Wno-missing-field-initializers -Werror)

# The one has Debian's headers, which are the oldest that work, and the other the newest.
clang-tidy-19 --quiet --config-file "$sources/.clang-tidy" "$whole" -- "${flags[@]}"
g++ "${flags[@]}" -isystem .tools/khronos/include -fsyntax-only "$whole"
