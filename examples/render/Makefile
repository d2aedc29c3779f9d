NAME = render
SHADERS = scene.vert scene.frag
FLAGS = --bind 0:1
INCLUDES = -I $(OUT)/optimized
PICTURES = original cpu gpu
MODE = $*
include ../common/rules.mk

# It includes the generated preamble.
$(OUT)/$(NAME): $(OUT)/optimized/pipeline.json frame.h
