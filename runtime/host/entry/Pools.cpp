// What checked host code calls when a pool hands out or takes back a slice.

#include "core/pool/Pools.h"

using namespace cucheck;

static auto placeOf(abi::Site *Site, const void *Frame) {
  return [=] { return Place{intern(*Site), walkFrames(Frame)}; };
}

#pragma GCC visibility push(default)
extern "C" {

void __cucheck_add_slice(const void *Owner, const void *Start, size_t Size,
                         const char *Name, abi::SliceSource Source,
                         abi::Site *Site) {
  addSlice({Owner, addressOf(Start), Size, Name, Source},
           placeOf(Site, __builtin_frame_address(0)));
}

void __cucheck_release_slice(const void *Owner, const void *Start,
                             abi::Site *Site) {
  releaseSlice(Owner, addressOf(Start),
               placeOf(Site, __builtin_frame_address(0)));
}

void __cucheck_release_all_slices(const void *Owner, abi::Site *Site) {
  releaseAllSlices(Owner, placeOf(Site, __builtin_frame_address(0)));
}
}
#pragma GCC visibility pop
