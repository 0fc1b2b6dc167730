#include "device/core/DescriptorPool.h"

#include "common/Locations.h"
#include "device/model/Target.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cucheck {

static constexpr size_t MaxFunctionName = 120;
/// Of a long chain of inlined calls, as CUTLASS has, only the ends are kept.
static constexpr size_t InnerFrames = 8, OuterFrames = 3;
static constexpr size_t MaxStringBytes = abi::MaxDescriptorBytes / 4;

static std::string lineAndColumn(const Position &Where) {
  return std::to_string(Where.Line) + ":" + std::to_string(Where.Column);
}

static std::string describeSource(const Position &Where,
                                  const SourceFacts &Facts) {
  auto Found = Facts.Accesses.find({Where.File, Where.Line, Where.Column});
  return Found == Facts.Accesses.end() ? "" : join(Found->second, "");
}

DescriptorPool::DescriptorPool(Module &M, const SourceFacts &Facts)
    : Facts(Facts) {
  Pool = new GlobalVariable(M, Type::getInt8Ty(M.getContext()), true,
                            GlobalValue::InternalLinkage, nullptr,
                            "__cucheck_text", nullptr,
                            GlobalValue::NotThreadLocal, GlobalSpace);
  Pool->setAlignment(Align(alignof(abi::Descriptor)));
}

Constant *DescriptorPool::add(int32_t Flags, ArrayRef<std::string> Strings) {
  std::vector<int32_t> Words{Flags};
  size_t Room = abi::MaxDescriptorBytes;
  for (StringRef String : Strings) {
    // The end of a path says more than its start.
    String = String.take_back(MaxStringBytes);
    if (String.size() >= Room)
      break;
    Room -= String.size() + 1;
    auto [Entry, IsNew] = StringOffsets.try_emplace(String, Bytes.size());
    if (IsNew)
      Bytes += String.str() + '\0';
    Words.push_back(Entry->second);
  }

  auto [Entry, IsNew] = DescriptorOffsets.try_emplace(Words);
  if (IsNew) {
    Bytes.resize(
        alignTo(Bytes.size() + Bytes.empty(), alignof(abi::Descriptor)));
    Entry->second = Bytes.size();
    for (size_t I = 1; I < Words.size(); ++I)
      Words[I] -=
          static_cast<int32_t>(Bytes.size() + I * sizeof(abi::Descriptor));
    Words.push_back(0);
    Bytes.append(reinterpret_cast<const char *>(Words.data()),
                 Words.size() * sizeof(int32_t));
  }
  return at(Entry->second);
}

Constant *DescriptorPool::at(uint64_t Offset) const {
  IRBuilder<> B(Pool->getContext());
  return ConstantExpr::getGetElementPtr(
      B.getInt8Ty(), ConstantExpr::getAddrSpaceCast(Pool, B.getPtrTy()),
      B.getInt64(Offset));
}

uint32_t DescriptorPool::offsetOf(const Constant *Descriptor) const {
  APInt Offset(64, 0);
  Descriptor->stripAndAccumulateConstantOffsets(Pool->getDataLayout(), Offset,
                                                true);
  return Offset.getZExtValue();
}

Constant *DescriptorPool::list(ArrayRef<Entry> Entries) {
  Bytes.resize(alignTo(Bytes.size(), alignof(abi::BatchedAccess)));
  size_t Start = Bytes.size();
  for (const Entry &E : Entries) {
    abi::BatchedAccess Batched{
        static_cast<int32_t>(offsetOf(E.Site) - Bytes.size()),
        static_cast<int32_t>(E.Offset), static_cast<int32_t>(E.Size)};
    Bytes.append(reinterpret_cast<const char *>(&Batched), sizeof(Batched));
  }
  Bytes.append(sizeof(int32_t), '\0');
  return at(Start);
}

Constant *DescriptorPool::access(const Instruction &I, int32_t Flags) {
  return access(bestLocation(I), Flags);
}

Constant *DescriptorPool::access(const DILocation *At, int32_t Flags) {
  SmallVector<std::string> Strings;
  auto Frames = userFrames(At, Facts);
  if (Frames.size() > InnerFrames + OuterFrames)
    Frames.erase(Frames.begin() + InnerFrames, Frames.end() - OuterFrames);
  for (const Frame &F : Frames) {
    StringRef Name = F.Function;
    if (Name.size() > MaxFunctionName)
      Name = Name.split('<').first;
    Strings.append({F.Where.File, lineAndColumn(F.Where), Name.str()});
  }
  if (!Frames.empty())
    if (std::string Lines = describeSource(Frames.front().Where, Facts);
        !Lines.empty() && Lines.size() <= MaxStringBytes)
      Strings.push_back(Lines);
  return add(Flags, Strings);
}

Constant *DescriptorPool::variable(const VariableFacts &Variable,
                                   abi::Space Space) {
  SmallVector<std::string> Strings{Variable.Name, Variable.Element.Name,
                                   std::to_string(Variable.Element.Size),
                                   Variable.Declared.File,
                                   lineAndColumn(Variable.Declared)};
  for (uint64_t Dimension :
       drop_begin(Variable.Dimensions, !Variable.Dimensions.empty()))
    Strings.push_back(std::to_string(Dimension));
  return add(static_cast<int32_t>(Space), Strings);
}

Constant *DescriptorPool::origin(const VariableFacts &Variable,
                                 abi::Space Space) {
  Constant *Descriptor = variable(Variable, Space);
  Type *Word = Type::getInt64Ty(Pool->getContext());
  Constant *Origin = ConstantExpr::getAdd(
      ConstantExpr::getPtrToInt(Descriptor, Word),
      ConstantInt::get(Word, abi::makeOrigin(abi::OriginKind::Variable, 0)));
  VariableOffsets[Origin] = offsetOf(Descriptor);
  return Origin;
}

void DescriptorPool::finish() {
  VariableOffsets.clear();
  Pool->removeDeadConstantUsers();
  if (Pool->use_empty())
    Pool->eraseFromParent();
  else
    Pool->replaceInitializer(
        ConstantDataArray::getString(Pool->getContext(), Bytes, false));
}

} // namespace cucheck
