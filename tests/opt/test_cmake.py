"""The CMake module, under real CMake with Ninja and with Make, in folders with spaces."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.opt.shaders import PLAIN_SOURCE, table_shader
from tests.support.tools import SAMPLES, predraw, validate

PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(game C)
find_package(predraw CONFIG REQUIRED)
predraw_optimize(shaders SOURCES "fx/add one.comp" fx/deep/table.spv BASE_DIRECTORY fx
  BIND ${GRANT} TARGET "my gpu.toml")
predraw_optimize(scene SOURCES transform.vert dither.frag LINK BIND auto NO_CONFIG)
predraw_optimize(embedded SOURCES "fx/add one.comp" FORMAT c OUTPUT_DIRECTORY "generated files" OPTIONS --exact)
add_executable(game main.c)
add_dependencies(game embedded)
target_include_directories(game PRIVATE "$<TARGET_PROPERTY:embedded,PREDRAW_OUTPUT_DIRECTORY>")
"""
MAIN = """#include <stdio.h>
static const unsigned module[] =
#include "add one.comp.spv.inc"
;
int main(void) { fwrite(module, sizeof module, 1, stdout); }
"""
ADD, TABLE, EMBEDDED = "add one.comp.spv", "table.spv", "add one.comp.spv.inc"


def run(environment, *arguments):
    done = subprocess.run(arguments, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_build_redoes_exactly_what_a_change_affects(installed, generator):
    source, build = Path("my game"), Path("my build")
    (source / "fx/deep").mkdir(parents=True)
    including = PLAIN_SOURCE.replace(
        "450\n", '450\n#extension GL_GOOGLE_include_directive : require\n#include "the step.h"\n'
    )
    for name, text in {
        "CMakeLists.txt": PROJECT,
        "main.c": MAIN,
        "predraw.toml": "format = 1",
        "my gpu.toml": 'format = 1\nextends = "base.toml"',
        "base.toml": 'format = 1\nextends = "generic"',
        "fx/add one.comp": including.replace("1u", "STEP"),
        "fx/the step.h": "#define STEP 1u\n",
    }.items():
        (source / name).write_text(text)
    (source / "fx/deep/table.spv").write_bytes(table_shader())
    for name in ("transform.vert", "dither.frag"):
        shutil.copy(SAMPLES / name, source)

    def rebuilt(changed=None, text=None):
        if changed:
            # Past the clock tick of the last output.
            time.sleep(0.02)
            (source / changed).write_text(text)
        lines = run(installed, "cmake", "--build", build)
        return sorted(Path(path).name for path in re.findall("Optimizing (.*)", lines))

    module = predraw("--cmake-dir", env=installed).stdout.strip()
    program = shutil.which("predraw", path=os.path.dirname(sys.executable))
    options = [f"-Dpredraw_DIR={module}", f"-DPREDRAW_EXECUTABLE={program}", "-DGRANT=1:0"]
    run(installed, "cmake", "-S", source, "-B", build, "-G", generator, *options)
    assert rebuilt() == [ADD, EMBEDDED, TABLE, "transform.vert.spv"]
    assert rebuilt() == []
    assert len(json.loads((build / "scene.out/scene.json").read_text())["modules"]) == 2

    before = subprocess.check_output([build / "game"])
    assert rebuilt("fx/the step.h", "#define STEP 7u\n") == [ADD, EMBEDDED]
    assert validate(subprocess.check_output([build / "game"])) != before
    assert rebuilt("predraw.toml", "format = 1\nopt.prefer = 'size'") == [ADD, EMBEDDED, TABLE]
    assert rebuilt("base.toml", 'format = 1\nextends = "apple-m1"') == [ADD, TABLE]

    run(installed, "cmake", "-DGRANT=2:5", build)
    assert rebuilt() == [ADD, TABLE]
    (tables,) = json.loads((build / "shaders.out/deep/table.spv.json").read_text())["resources"]
    assert (tables["set"], tables["binding"]) == (2, 5)

    (source / "fx/the step.h").unlink()
    assert rebuilt("fx/add one.comp", PLAIN_SOURCE) == [ADD, EMBEDDED]
    run(installed, "cmake", "--build", build, "--target", "clean")
    assert not [path for path in build.glob("*.out/**/*") if path.is_file()]


BYTECODE_PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(game C)
find_package(predraw CONFIG REQUIRED)
predraw_optimize(shaders SOURCES transform.vert FORMAT c TARGET amd-rdna2 OPTIONS --extend 0:0:512
  OUTPUTS_VARIABLE outputs)
if(NOT outputs MATCHES "preamble.bin.inc")
  message(FATAL_ERROR "${outputs}")
endif()
add_executable(game main.c)
add_dependencies(game shaders)
target_include_directories(game PRIVATE "$<TARGET_PROPERTY:shaders,PREDRAW_OUTPUT_DIRECTORY>")
target_link_libraries(game PRIVATE predraw::bytecode)
"""
BYTECODE_MAIN = """#include <predraw_bytecode.h>
#include <stdio.h>
static const uint32_t words[] =
#include "transform.vert.preamble.bin.inc"
;
int main(void) {
    static char scratch[8192], uniforms[1024];
    const predraw_input inputs[4] = {{0}};
    const predraw_call call = {inputs, 4, NULL, 0, uniforms, sizeof uniforms, NULL, 0, scratch, sizeof scratch};
    predraw_bytecode program;
    if (predraw_bytecode_open(&program, words, sizeof words) || predraw_bytecode_run(&program, &call)) return 1;
    printf("%zu", program.uniforms_size);
}
"""


def test_a_program_embeds_bytecode_and_finds_its_interpreter(installed):
    Path("CMakeLists.txt").write_text(BYTECODE_PROJECT)
    Path("main.c").write_text(BYTECODE_MAIN)
    Path("predraw.toml").write_text("format = 1\nopt.preamble = 'bytecode'")
    shutil.copy(SAMPLES / "transform.vert", ".")
    module = predraw("--cmake-dir", env=installed).stdout.strip()
    program = shutil.which("predraw", path=os.path.dirname(sys.executable))
    run(installed, "cmake", "-B", "build", "-G", "Ninja", f"-Dpredraw_DIR={module}", f"-DPREDRAW_EXECUTABLE={program}")
    run(installed, "cmake", "--build", "build")
    assert int(run(installed, "build/game")) == Path("build/shaders.out/transform.vert.uniforms.bin").stat().st_size > 0
