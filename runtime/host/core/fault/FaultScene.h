// A kernel's fault, with all that the host can add: its launch and its object.

#ifndef CUCHECK_HOST_CORE_FAULT_FAULTSCENE_H
#define CUCHECK_HOST_CORE_FAULT_FAULTSCENE_H

#include "core/launch/LaunchLog.h"

#include <optional>

namespace cucheck {

//===-- FaultText.cpp -----------------------------------------------------===//

struct DeviceFrame {
  Location Where;
  std::string Function;
};

struct DeviceVariable {
  const char *Name;
  ElementType Element;
  Location Declared;
  /// Those of an array, but the first.
  std::vector<int64_t> InnerDimensions;
};

/// What the source says about an access. A string is empty if it says nothing.
struct AccessSource {
  /// As they are written: the pointer, the array that the index is read from,
  /// and the test that limits the index.
  std::string Pointer, IndexArray, Guard;
  bool IndexIsData = false;
  bool IndexIsFromThread = false;
  /// The test is like `i <= n`.
  bool GuardIncludesLimit = false;
};

struct FaultText {
  std::optional<DeviceVariable> Variable;
  /// Innermost first.
  std::vector<DeviceFrame> Frames;
  /// Several accesses may share the position of the first frame.
  std::vector<AccessSource> Sources;
  /// For a block of the device heap. The init and race checks put their second
  /// access in the place of the free.
  std::vector<DeviceFrame> Allocated, Freed;

  explicit FaultText(const abi::Fault &F);
};

//===-- FaultScene.cpp ----------------------------------------------------===//

struct FaultScene : NonCopyable {
  /// With the bounds of the slice, where the kernel was given wider ones.
  abi::Fault F;
  FaultText Text;
  std::optional<Launch> Launched;
  /// The graph's launch, if the kernel ran as a part of one.
  std::optional<Launch> Replayed;
  /// The argument that the pointer came from; may be null.
  const LaunchArgument *Argument = nullptr;
  /// Null for a device variable, and for memory that nothing is known of.
  AllocationRef Object;
  /// As the kernel names them.
  const char *Name = "";
  ElementType Element;
  AccessSource Source;

  using LaunchTest = FunctionRef<bool(const Launch &)>;
  /// Gives the newest launch that passes the test.
  using LaunchFinder = FunctionRef<std::optional<Launch>(LaunchTest)>;

  /// Needs the state lock.
  explicit FaultScene(const abi::Fault &Found);
  /// Needs no lock, and finds neither argument nor object.
  FaultScene(const abi::Fault &Found, LaunchFinder Find);

  int64_t offset() const {
    return static_cast<int64_t>(F.Asked.Address - F.Asked.Object.Lo);
  }
  /// Where in its object the named pointer points.
  int64_t pointerOffset() const;
  bool isTyped() const { return Element.Size && *Element.Name; }
  /// The size of an element, or else 1.
  int64_t unit() const { return isTyped() ? Element.Size : 1; }
  bool isInHeapBlock() const { return !Text.Allocated.empty(); }
  /// The user wrote neither the access nor any call that leads to it.
  bool isInLibrary() const;

  /// As abi::KernelInfo has it.
  bool isGenerated() const;

  /// The thread's number within its block.
  uint64_t threadRank() const;
  uint64_t blockThreads() const;
  uint64_t gridThreads() const;

  /// Of a refused access, as far as the kernel's record tells.
  Kind kind() const;

  /// "write of 4 bytes"
  std::string access() const;
  /// The object, in quotes if it has a name.
  std::string subject() const;
  /// Element \p Index of the object as one index for each of its dimensions.
  std::vector<int64_t> indicesOf(int64_t Index) const;
  /// "element 3", "element [1][2]" or "byte 3"
  std::string element(const std::vector<int64_t> &Indices) const;
  /// "element 3 of 'tile'"
  std::string place() const;

  /// A report on the access, which says in which thread it happened.
  Report begin(Kind What, std::string Message) const;
  /// Adds the launch, and where the object came from.
  void addNotes(Report &R) const;

private:
  void findLaunches(LaunchFinder Find);
  void findObject();
  void findSource();
};

/// A copy of a fault that has only an address in global memory, with the bounds
/// of the buffer there. Needs the state lock.
std::unique_ptr<abi::Fault> locateInBuffer(const abi::Fault &Found);

/// The report of a kernel that did not meet a requirement. Its words come from
/// the plugin's check, by way of the fault's strings.
Report explainRequirement(const abi::Fault &Found);

/// Notes the calls that lead to the first of \p Frames.
void noteCallers(Report &R, const std::vector<DeviceFrame> &Frames);

inline int64_t floorDivide(int64_t Value, int64_t By) {
  return Value / By - (Value % By < 0);
}

} // namespace cucheck

#endif
