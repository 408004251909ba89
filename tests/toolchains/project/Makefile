NVCC ?= nvcc
NVCCFLAGS = -O2 -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=[sm_90,compute_90]
OBJECTS = main.o kernels.o damp.o

app: $(OBJECTS)
	$(NVCC) $(NVCCFLAGS) $^ -o $@

%.o: %.cu
	$(NVCC) $(NVCCFLAGS) -MMD -dc $< -o $@

-include $(OBJECTS:.o=.d)
