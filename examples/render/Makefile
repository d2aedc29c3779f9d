# Builds the example and renders its three pictures into $(OUT).
OUT ?= ../../out/render
CFLAGS ?= -std=c99 -O2 -Wall -Wextra
SHADERS = $(OUT)/original/scene.vert.spv $(OUT)/original/scene.frag.spv

all: $(OUT)/original.ppm $(OUT)/cpu.ppm $(OUT)/gpu.ppm

$(OUT)/original/%.spv: % frame.glsl
	mkdir -p $(@D)
	glslang --quiet -V $< -o $@

$(OUT)/optimized/pipeline.json: $(SHADERS)
	predraw opt $^ -o $(@D)/ --link --bind 0:1

$(OUT)/render: main.c plumbing.c plumbing.h $(OUT)/optimized/pipeline.json
	$(CC) $(CFLAGS) -I $(OUT)/optimized main.c plumbing.c -o $@ -lvulkan -lm

$(OUT)/original.ppm: $(OUT)/render
	$< original $(OUT)/original $@

$(OUT)/%.ppm: $(OUT)/render
	$< $* $(OUT)/optimized $@
