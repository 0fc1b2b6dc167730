// What reports say about the Python script: its lines, and its tensors.

#ifndef CUCHECK_PYTORCH_SCRIPT_H
#define CUCHECK_PYTORCH_SCRIPT_H

#include <cucheck/framework.h>

#define CUCHECK_EXPORT extern "C" __attribute__((visibility("default")))

/// The members of cucheck_framework.
const cucheck_stack *currentStack();
void describeTensor(const void *Start, size_t Size, char *Text,
                    size_t Capacity);

#endif
