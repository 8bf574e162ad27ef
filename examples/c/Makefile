# `make`, or `make CUDA=false` for the CPU alone. PKG_CONFIG_PATH has to lead to mvreduce.pc.
variable = $(shell pkg-config --variable=$(1) mvreduce)
CUDA := $(call variable,cuda)
CPPFLAGS += -Igen $(shell pkg-config --cflags mvreduce)
LIBS := $(shell pkg-config --libs mvreduce)

# Generated code is C++, so a C++ compiler or nvcc links the program.
ifeq ($(CUDA),true)
energy: main.o gen/mvr_energy.o gen/mvr_energy_cuda.o
	nvcc $^ $(LIBS) -Xlinker -rpath=$(call variable,libdir) -o $@
else
GENERATE := --no-cuda
energy: main.o gen/mvr_energy.o
	$(CXX) $^ $(LIBS) -Wl,-rpath,$(call variable,libdir) -o $@
endif

gen/mvr_energy.cpp: energy.py
	$(call variable,generator) $< -o gen $(GENERATE)
	touch $@

main.o: main.c gen/mvr_energy.cpp

gen/mvr_energy.o: gen/mvr_energy.cpp
	$(CXX) -std=c++17 -O3 $(call variable,functor_cpp_args) $(CPPFLAGS) -c $< -o $@

gen/mvr_energy_cuda.o: gen/mvr_energy.cpp
	nvcc -std=c++17 -O3 -arch=native $(CPPFLAGS) -c gen/mvr_energy_cuda.cu -o $@
