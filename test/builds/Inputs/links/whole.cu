// The kernel and its device function in one file.
#include "../project/steps/fill.cu"
#include "../project/steps/offset.cu"
