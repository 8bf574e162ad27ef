# A .mod file belongs to one compiler, so the library's module is installed as its source.
FC = gfortran
GENERATE = $(shell pkg-config --variable=generator mvreduce)
INCLUDES = $(shell pkg-config --variable=includedir mvreduce)
LIBRARIES = $(shell pkg-config --libs mvreduce) -Wl,-rpath,$(shell pkg-config --variable=libdir mvreduce)

orthogonalise: main.f90 gen/mvr_moments.o
	$(FC) $(FFLAGS) -Jgen $(INCLUDES)/mvreduce/mvreduce.f90 gen/mvr_moments.f90 $^ $(LIBRARIES) -lstdc++ -o $@

gen/mvr_moments.o: moments.py
	$(GENERATE) $< -o gen --no-cuda --fortran
	$(CXX) -std=c++17 -O3 -I$(INCLUDES) -c gen/mvr_moments.cpp -o $@
