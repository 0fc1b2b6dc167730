// Declares the storage of each tensor to cucheck. PyTorch's allocators stay in
// place and get the same requests, so their statistics do not change.

#include "Script.h"

#include <ATen/core/CachingHostAllocator.h>
#include <c10/cuda/CUDACachingAllocator.h>

#include <mutex>
#include <unordered_map>

namespace caching = c10::cuda::CUDACachingAllocator;

static void follow(const caching::TraceEntry &Event) {
  const auto *Start = reinterpret_cast<const void *>(Event.addr_);
  switch (Event.action_) {
  case caching::TraceEntry::ALLOC:
    return cucheck_declare_buffer(Start, Event.size_, CUCHECK_DEVICE_MEMORY,
                                  Event.stream_);
  case caching::TraceEntry::FREE_REQUESTED:
    return cucheck_release_buffer(Start);
  case caching::TraceEntry::SEGMENT_FREE:
  case caching::TraceEntry::SEGMENT_UNMAP:
    return cucheck_forget_buffers(Start, Event.size_);
  default:
    return;
  }
}

namespace {

/// The allocator of pinned memory has no hook, so this one stands before it.
class PinnedAllocator final : public at::HostAllocator {
public:
  static void install() {
    Only = new PinnedAllocator;
    at::setHostAllocator(at::kCUDA, Only, UINT8_MAX);
  }

  at::DataPtr allocate(size_t Size) override {
    at::DataPtr New = Inner.allocate(Size);
    c10::DeleterFnPtr Delete = New.get_deleter();
    if (!New || !New.compare_exchange_deleter(Delete, release))
      return New;
    cucheck_declare_buffer(New.get(), Size, CUCHECK_PINNED_MEMORY,
                           c10::cuda::getCurrentCUDAStream().stream());
    std::lock_guard Lock(Mutex);
    ByContext[New.get_context()] = {New.get(), Delete};
    return New;
  }

  void empty_cache() override {
    std::unique_lock Lock(Mutex);
    std::erase_if(ByContext, [](const auto &Each) {
      if (!Each.second.Delete)
        cucheck_forget_buffers(Each.second.Start, 1);
      return !Each.second.Delete;
    });
    Lock.unlock();
    Inner.empty_cache();
  }

  void copy_data(void *To, const void *From, size_t Size) const override {
    Inner.copy_data(To, From, Size);
  }
  bool record_event(void *Start, void *Context, c10::Stream In) override {
    return Inner.record_event(Start, Context, In);
  }
  at::HostStats get_stats() override { return Inner.get_stats(); }
  void reset_accumulated_stats() override { Inner.reset_accumulated_stats(); }
  void reset_peak_stats() override { Inner.reset_peak_stats(); }
  void
  begin_allocate_to_pool(c10::MempoolId_t Pool,
                         std::function<bool(c10::Stream)> Filter) override {
    Inner.begin_allocate_to_pool(Pool, std::move(Filter));
  }
  void end_allocate_to_pool(c10::MempoolId_t Pool) override {
    Inner.end_allocate_to_pool(Pool);
  }
  void release_pool(c10::MempoolId_t Pool) override {
    Inner.release_pool(Pool);
  }

private:
  struct Block {
    void *Start;
    /// Null while the block is in the cache.
    c10::DeleterFnPtr Delete;
  };

  static void release(void *Context) {
    std::unique_lock Lock(Only->Mutex);
    Block &Own = Only->ByContext.at(Context);
    cucheck_release_buffer(Own.Start);
    c10::DeleterFnPtr Delete = std::exchange(Own.Delete, nullptr);
    Lock.unlock();
    Delete(Context);
  }

  static inline PinnedAllocator *Only;
  at::HostAllocator &Inner = *at::getHostAllocator(at::kCUDA);
  std::mutex Mutex;
  std::unordered_map<void *, Block> ByContext;
};

} // namespace

/// Returns what keeps tensors from being checked, or null.
CUCHECK_EXPORT const char *cucheck_torch_attach() {
  static constexpr cucheck_framework Torch = {
      currentStack, describeTensor,
      "call tensor.record_stream(stream) with the other stream that uses the "
      "tensor, or wait for that stream before the tensor is freed"};
  if (!cucheck_follow_cudart(reinterpret_cast<void *>(&cudaGetDeviceCount)))
    return "PyTorch's calls of libcudart cannot be followed";
  // The runtime follows cudaMallocAsync by itself.
  std::string Backend = caching::name();
  if (Backend == "native")
    caching::attachAllocatorTraceTracker(follow);
  else if (Backend != "cudaMallocAsync")
    return "PyTorch has been given a pluggable allocator, which hides the "
           "bounds of its tensors";
  PinnedAllocator::install();
  cucheck_set_framework(&Torch);
  return nullptr;
}
