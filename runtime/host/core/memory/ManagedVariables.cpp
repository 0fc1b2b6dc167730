#include "core/memory/ManagedVariables.h"

#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"

namespace cucheck {

void addManagedVariable(const abi::Global &Variable) {
  /// The record may outlive the library that describes the variable.
  struct WithDescription : Allocation {
    abi::HostVariable Description{};
  };
  const abi::HostVariable &Given = *Variable.Variable;
  if (!Variable.Address || !Given.Size)
    return;
  auto New = makeAllocation<WithDescription>(
      Memory::Managed, addressOf(Variable.Address), Given.Size);
  New->Description = {intern(Given.Name), intern(Given.File), Given.Line,
                      Given.Column, Given.Size};
  New->BufferId = bufferIdAt(New->Base).value_or(0);
  New->Name = New->Description.Name;
  New->Variable = &New->Description;

  StateLock Lock;
  if (AllocationRef Known = registry().findConfirmed(New->Base);
      Known && Known->Variable && (Known->Variable->Line || !Given.Line))
    return;
  if (Context *Current = registry().currentContext())
    New->ContextId = Current->Id;
  registry().track(New);
}

} // namespace cucheck
