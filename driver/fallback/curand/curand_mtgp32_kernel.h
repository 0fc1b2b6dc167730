// Found only in a toolkit without cuRAND, as that of NVIDIA's wheels is. Clang
// includes this header in every CUDA source, but uses nothing from it.
