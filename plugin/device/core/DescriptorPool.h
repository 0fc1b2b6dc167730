// The descriptions of accesses and variables that go into a device module.

#ifndef CUCHECK_DEVICE_CORE_DESCRIPTORPOOL_H
#define CUCHECK_DEVICE_CORE_DESCRIPTORPOOL_H

#include "common/SourceFacts.h"
#include "cucheck/abi/Device.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/ValueMap.h"

namespace cucheck {

/// All abi::Descriptors and their strings share one array, and so need no
/// relocation.
class DescriptorPool {
public:
  DescriptorPool(llvm::Module &M, const SourceFacts &Facts);

  /// \p Flags are abi::AccessFlags.
  llvm::Constant *access(const llvm::Instruction &I, int32_t Flags);
  llvm::Constant *access(const llvm::DILocation *At, int32_t Flags);

  llvm::Constant *variable(const VariableFacts &Variable, abi::Space Space);
  /// The Bounds::Origin of a variable.
  llvm::Constant *origin(const VariableFacts &Variable, abi::Space Space);

  /// A descriptor with any flags and strings.
  llvm::Constant *add(int32_t Flags, llvm::ArrayRef<std::string> Strings);

  struct Entry {
    /// From access().
    llvm::Constant *Site;
    int64_t Offset;
    uint64_t Size;
  };
  /// The same as abi::BatchedAccesses.
  llvm::Constant *list(llvm::ArrayRef<Entry> Entries);

  /// Adds any records, and returns their offset.
  template <typename T> uint32_t addRecords(llvm::ArrayRef<T> Records) {
    Bytes.resize(llvm::alignTo(Bytes.size() + Bytes.empty(), alignof(T)));
    size_t Start = Bytes.size();
    Bytes.append(reinterpret_cast<const char *>(Records.data()),
                 Records.size() * sizeof(T));
    return Start;
  }
  /// The distance of a descriptor from at(0). It is never 0.
  uint32_t offsetOf(const llvm::Constant *Descriptor) const;
  /// That of the variable whose origin() is \p Origin; 0 for any other value.
  uint32_t offsetOfVariable(const llvm::Value &Origin) const {
    return VariableOffsets.lookup(&Origin);
  }
  llvm::Constant *at(uint64_t Offset) const;

  /// Gives the array its contents.
  void finish();

private:
  const SourceFacts &Facts;
  llvm::GlobalVariable *Pool;
  std::string Bytes;
  llvm::StringMap<int32_t> StringOffsets;
  std::map<std::vector<int32_t>, uint64_t> DescriptorOffsets;
  llvm::ValueMap<const llvm::Value *, uint32_t> VariableOffsets;
};

} // namespace cucheck

#endif
