NAME = runtime
VPATH = ../render
SHADERS = scene.vert scene.frag
FLAGS = --extend 0:0:256 --preamble bytecode
INCLUDES = -I ../render -I "$$(predraw --include-dir)"
PICTURES = original bytecode
include ../common/rules.mk

$(OUT)/$(NAME): frame.h
