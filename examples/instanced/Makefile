NAME = instanced
SHADERS = shell.vert shell.frag
FLAGS = --bind 0:1 --per instance --preamble-inputs all
INCLUDES = -I $(OUT)/optimized
PICTURES = original cpu gpu
MODE = $*
TARGET_ENV = vulkan1.2
include ../common/rules.mk

# It includes the generated preamble.
$(OUT)/$(NAME): $(OUT)/optimized/pipeline.json
