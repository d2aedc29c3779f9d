# Builds an example, and renders its pictures into $(OUT). An example's Makefile sets these, and then includes this:
#   NAME      the program
#   SHADERS   the sources, which are found in VPATH
#   FLAGS     for predraw opt
#   INCLUDES  for the C compiler
#   PICTURES  their names: `original` is drawn with the original shaders, and the others with predraw's
#   MODE      what the program gets before the shaders' folder and the picture's path
OUT ?= ../../out/$(NAME)
CFLAGS ?= -std=c99 -O2 -Wall -Wextra
TARGET_ENV ?= vulkan1.0

all: $(PICTURES:%=$(OUT)/%.ppm)

$(OUT)/original/%.spv: % $(wildcard *.glsl $(VPATH:%=%/*.glsl))
	mkdir -p $(@D)
	glslang --quiet -V --target-env $(TARGET_ENV) $< -o $@

$(OUT)/optimized/pipeline.json: $(SHADERS:%=$(OUT)/original/%.spv)
	predraw opt $^ -o $(@D)/ --link $(FLAGS)

$(OUT)/$(NAME): main.c ../common/plumbing.c ../common/plumbing.h
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -I ../common $(INCLUDES) main.c ../common/plumbing.c -o $@ -lvulkan -lm

$(OUT)/%.ppm: $(OUT)/$(NAME) $(OUT)/optimized/pipeline.json
	$< $(MODE) $(OUT)/$(if $(filter original,$*),original,optimized) $@
