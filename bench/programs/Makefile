# Builds the programs that the benchmark runs: make -C bench/programs OUT=DIRECTORY [TARGET=FLAGS]
# QUICK=1 leaves out the large libraries, which only a full run of `kernels` and `symbols` needs.
CC = clang-19
CXX = clang++-19
CPU = -fopenmp-targets=x86_64-pc-linux-gnu
TARGET = $(CPU)
# Where stock libomptarget is, for the row that runs under it.
STOCK := $(abspath $(shell $(CC) -print-resource-dir)/../..)
FLAGS = -g -Wall -Wextra -Wconversion -Werror -fopenmp $(TARGET) -Wl,-rpath,$(STOCK)

ifndef OUT
$(error OUT must name a directory)
endif

programs := $(basename $(wildcard *.c *.cpp)) resident_assert
# Debian's clang 19 cannot link an AMD image that asserts, or one at -O0.
programs := $(filter-out $(if $(findstring gfx,$(TARGET)),resident_assert resident_cxx),$(programs))
# Only a mock of an NVIDIA GPU runs this one, so it needs CUDA to name a toolkit's directory.
programs := $(filter-out $(if $(wildcard $(CUDA)),,queued),$(programs))
# Each has the numbers of its kernels and its variables in its name.
libraries := 1-1 10-1 1-10 $(if $(QUICK),,300-1 3000-1 1-2000 1-20000)
programs += $(libraries:%=library-%.so)
shared := $(wildcard *.h) Makefile

all: $(addprefix $(OUT)/,$(programs))

$(OUT)/%: %.c $(shared) | $(OUT)
	$(CC) -O2 $(FLAGS) $< -o $@

$(OUT)/resident_assert: resident.c $(shared) | $(OUT)
	$(CC) -O2 $(FLAGS) -DASSERT_IN_KERNEL $< -o $@

# A GPU's kernel cannot sleep, so this one's row always has `host` devices.
$(OUT)/sleepers: override TARGET = $(CPU)

$(OUT)/queued: override TARGET = --offload-arch=sm_90 --cuda-path=$(CUDA) \
	--libomptarget-nvptx-bc-path=$(STOCK) -g0

# These measure omp-remote's own work, so their rows do too.
$(OUT)/libraries $(OUT)/sections: override TARGET = $(CPU)
$(OUT)/library-%.so: override TARGET = $(CPU)

$(OUT)/library-%.so: library.sh Makefile | $(OUT)
	./library.sh $(subst -, ,$*) >$@.c
	$(CC) $(FLAGS) -gline-tables-only -shared -fPIC $@.c -o $@
	rm $@.c

$(OUT)/%: %.cpp $(shared) | $(OUT)
	$(CXX) -O0 $(FLAGS) $< -o $@

$(OUT):
	mkdir -p $@

.PHONY: all
