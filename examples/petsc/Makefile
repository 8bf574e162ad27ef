PACKAGES = PETSc mvreduce-mpi
CC = mpicc
CFLAGS = -O2 $(shell pkg-config --cflags $(PACKAGES))
LDLIBS = $(shell pkg-config --libs $(PACKAGES)) -lm \
	$(foreach package,$(PACKAGES),-Wl,-rpath,$(shell pkg-config --variable=libdir $(package)))

gmres: gmres.c
