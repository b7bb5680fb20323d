// A stand-in for the libcuda.so of the CUDA toolkit, which is only for linking against.

enum { STUB_LIBRARY = 34 };

int cuInit(void) { return STUB_LIBRARY; }
