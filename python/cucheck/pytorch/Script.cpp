#include "Script.h"

#include "Frames.h"

#include <c10/core/TensorImpl.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

// From torch/csrc/autograd/python_variable.h, which takes long to compile.
extern PyObject *THPVariableClass;

namespace {

/// A tensor's Python object starts with its at::Tensor, which is one pointer.
struct TensorObject {
  PyObject Head;
  c10::TensorImpl *Impl;
};

/// Never destroyed: tensors are freed until the process is gone.
struct Stacks {
  std::mutex Mutex;
  std::unordered_map<uint64_t, const cucheck_stack *> ByHash;
  std::vector<std::string> HiddenPackages;
  std::string StandardLibrary;
} &Known = *new Stacks;

struct Candidate {
  const void *Start;
  PyObject *Name = nullptr;
  const c10::TensorImpl *Tensor = nullptr;
};

} // namespace

/// Python's own conversions need the GIL.
static std::string toText(PyObject *String) {
  std::u32string Letters;
  for (Py_ssize_t I = 0; I < PyUnicode_GET_LENGTH(String); ++I) {
    char32_t Letter = PyUnicode_READ_CHAR(String, I);
    Letters += Py_UNICODE_IS_SURROGATE(Letter) ? U'?' : Letter;
  }
  return std::filesystem::path(Letters).string();
}

static bool isHidden(const std::string &File) {
  for (const std::string &Folder : Known.HiddenPackages)
    if (File.starts_with(Folder))
      return true;
  return File.starts_with("<frozen ") ||
         (File.starts_with(Known.StandardLibrary) &&
          !File.starts_with(Known.StandardLibrary + "site-packages/"));
}

static const cucheck_stack *makeStack(const PythonFrame *Frames, size_t Count) {
  constexpr size_t MaxLines = 4;
  std::array<std::string, MaxLines> Files, Functions;
  std::vector<cucheck_frame> Lines;
  for (size_t I = 0; I < Count && Lines.size() < MaxLines; ++I) {
    PyCodeObject *Code = Frames[I].Code;
    std::string &File = Files[Lines.size()] = toText(Code->co_filename);
    std::string &Function = Functions[Lines.size()] = toText(Code->co_name);
    int Line = PyCode_Addr2Line(Code, Frames[I].Offset);
    if (Line > 0 && !isHidden(File))
      Lines.push_back(
          {File.c_str(), static_cast<unsigned>(Line), Function.c_str()});
  }
  return Lines.empty() ? nullptr
                       : cucheck_make_stack(Lines.data(), Lines.size());
}

const cucheck_stack *currentStack() {
  constexpr size_t MaxStacks = 1 << 17;
  std::array<PythonFrame, 24> Frames;
  size_t Count = readFrames(Frames.data(), Frames.size());
  if (!Count)
    return nullptr;
  // New code may get the address of code that is gone, as with a notebook's
  // cells, so the hash of its file's name counts too.
  uint64_t Hash = 0;
  for (size_t I = 0; I < Count; ++I) {
    const PyCodeObject *Code = Frames[I].Code;
    uint64_t File = reinterpret_cast<PyASCIIObject *>(Code->co_filename)->hash;
    uint64_t Where = uint64_t(Code->co_firstlineno) << 32 | Frames[I].Offset;
    for (uint64_t Part : {reinterpret_cast<uint64_t>(Code) + File, Where}) {
      Hash = (Hash ^ Part) * 0x9e3779b97f4a7c15;
      Hash ^= Hash >> 29;
    }
  }
  std::lock_guard Lock(Known.Mutex);
  if (auto Found = Known.ByHash.find(Hash); Found != Known.ByHash.end())
    return Found->second;
  return Known.ByHash.size() < MaxStacks
             ? Known.ByHash[Hash] = makeStack(Frames.data(), Count)
             : nullptr;
}

/// Of the tensors that share the storage, keeps the first of the largest.
static void consider(PyObject *Name, PyObject *Value, void *Data) {
  auto &Best = *static_cast<Candidate *>(Data);
  if (!PyType_IsSubtype(Py_TYPE(Value),
                        reinterpret_cast<PyTypeObject *>(THPVariableClass)))
    return;
  const c10::TensorImpl *Tensor = reinterpret_cast<TensorObject *>(Value)->Impl;
  c10::StorageImpl *Storage =
      Tensor ? Tensor->unsafe_storage().unsafeGetStorageImpl() : nullptr;
  // A subclass or a nested tensor may compute its shape, perhaps in Python.
  if (!Storage || Storage->_mutable_data_ptr_no_checks().get() != Best.Start ||
      Tensor->is_python_dispatch() || Tensor->is_nested() ||
      Tensor->has_symbolic_sizes_strides() || !PyUnicode_Check(Name))
    return;
  if (!Best.Tensor || Tensor->numel() > Best.Tensor->numel())
    Best = {Best.Start, Name, Tensor};
}

void describeTensor(const void *Start, size_t, char *Text, size_t Capacity) {
  std::array<PythonFrame, 4> Frames;
  size_t Count = readFrames(Frames.data(), Frames.size());
  Candidate Best{Start};
  for (size_t I = 0; I < Count; ++I)
    visitVariables(&Frames[I], consider, &Best);
  if (!Best.Tensor)
    return;
  std::string Shape;
  for (int64_t Size : Best.Tensor->sizes())
    Shape += (Shape.empty() ? "" : ", ") + std::to_string(Size);
  std::string Type(
      c10::getDtypeNames(Best.Tensor->dtype().toScalarType()).first);
  std::snprintf(Text, Capacity, "the %s tensor '%s' of shape [%s]",
                Type.c_str(), toText(Best.Name).c_str(), Shape.c_str());
}

CUCHECK_EXPORT void cucheck_torch_hide_package(const char *Folder) {
  Known.HiddenPackages.emplace_back(Folder);
}

CUCHECK_EXPORT void cucheck_torch_hide_standard_library(const char *Folder) {
  Known.StandardLibrary = Folder;
}
