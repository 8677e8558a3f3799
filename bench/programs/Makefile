# Builds the programs that the benchmark runs: make -C bench/programs OUT=FOLDER [TARGET=FLAGS]
CC = clang-19
CXX = clang++-19
CPU = -fopenmp-targets=x86_64-pc-linux-gnu
TARGET = $(CPU)
# Where stock libomptarget is, for the row that runs under it.
STOCK := $(abspath $(shell $(CC) -print-resource-dir)/../..)
FLAGS = -g -Wall -Wextra -Wconversion -Werror -fopenmp $(TARGET) -Wl,-rpath,$(STOCK)

ifndef OUT
$(error OUT must name a folder)
endif

programs := $(basename $(wildcard *.c *.cpp)) resident_assert
shared := $(wildcard *.h) Makefile

all: $(addprefix $(OUT)/,$(programs))

$(OUT)/%: %.c $(shared) | $(OUT)
	$(CC) -O2 $(FLAGS) $< -o $@

$(OUT)/resident_assert: resident.c $(shared) | $(OUT)
	$(CC) -O2 $(FLAGS) -DASSERT_IN_KERNEL $< -o $@

# A GPU's kernel cannot sleep, so this one's row always has `host` devices.
$(OUT)/sleepers: override TARGET = $(CPU)

$(OUT)/%: %.cpp $(shared) | $(OUT)
	$(CXX) -O0 $(FLAGS) $< -o $@

$(OUT):
	mkdir -p $@

.PHONY: all
