// What kernels print.

#include "kernel/Block.h"

#include <cstdio>

namespace cucheck::cpu {
namespace {

struct Output {
  std::string ForStdout, ForStderr;

  void flush() {
    for (auto [Text, File] :
         {std::pair(&ForStdout, stdout), std::pair(&ForStderr, stderr)}) {
      if (Text->empty())
        continue;
      std::fwrite(Text->data(), 1, Text->size(), File);
      std::fflush(File);
      Text->clear();
    }
  }

  void add(std::string Output::*To, const std::string &Text) {
    constexpr size_t MostHeldBack = 1 << 20;
    if ((this->*To += Text).size() > MostHeldBack)
      flush();
  }
};

/// These strings are not on the kernel's stack: a thread that faults never
/// returns, and would leak them.
struct Scratch {
  std::string Text, Conversion;
};

/// Reads vprintf's arguments, each of which is aligned to its size.
class Arguments {
public:
  explicit Arguments(uint64_t Address) : Next(Address) {}

  template <typename T> T take() {
    Next = alignUp(Next, sizeof(T)) + sizeof(T);
    ++Count;
    T Value;
    std::memcpy(&Value, __cucheck_cpu_reach(Next - sizeof(T), sizeof(T), 1),
                sizeof(T));
    return Value;
  }

  int Count = 0;

private:
  uint64_t Next;
};

} // namespace

static thread_local Scratch Own;

void flushKernelOutput() { Locked<Output>()->flush(); }

/// Checks that a kernel may read the string at \p Address, up to its end or
/// \p Most bytes, and returns the host's pointer to it.
static const char *readString(uint64_t Address, size_t Most = SIZE_MAX) {
  if (!Address)
    return "(null)";
  for (size_t I = 0; I < Most && *static_cast<char *>(
                                     __cucheck_cpu_reach(Address + I, 1, 1));)
    ++I;
  return Most ? static_cast<char *>(__cucheck_cpu_reach(Address, 1, 1)) : "";
}

template <typename T> static void append(T Value) {
  const char *Format = Own.Conversion.c_str();
  size_t Start = Own.Text.size();
  size_t Length = std::max(std::snprintf(nullptr, 0, Format, Value), 0);
  Own.Text.resize(Start + Length);
  std::snprintf(&Own.Text[Start], Length + 1, Format, Value);
}

/// Formats the conversion whose % is at \p Next, and returns its end.
static const char *convert(const char *Next, Arguments &Args) {
  std::string &Conversion = Own.Conversion = *Next++;
  for (; *Next && std::strchr("#0- +.*123456789hlzjt", *Next); ++Next) {
    if (*Next != '*')
      Conversion += *Next;
    else if (int Number = Args.take<int>(); Number < 0 && Next[-1] == '.')
      Conversion.pop_back();
    else
      Conversion += std::to_string(Number);
  }
  if (!*Next) {
    Own.Text += Conversion;
    return Next;
  }
  bool IsLong = Conversion.find_first_of("lzjt") != std::string::npos;
  size_t Dot = Conversion.find('.');
  Conversion += *Next;
  if (std::strchr("diouxXc", *Next) && (!IsLong || *Next == 'c'))
    append(Args.take<int>());
  else if (std::strchr("diouxXp", *Next))
    append(Args.take<long long>());
  else if (std::strchr("fFeEgGaA", *Next))
    append(Args.take<double>());
  else if (*Next == 's' && !IsLong)
    append(readString(Args.take<uint64_t>(),
                      Dot == std::string::npos
                          ? SIZE_MAX
                          : std::strtoul(&Conversion[Dot + 1], nullptr, 10)));
  else
    Own.Text += *Next == '%' ? "%" : Conversion;
  return Next + 1;
}

static std::string list(const uint32_t (&Index)[3]) {
  return cat("[", Index[0], ",", Index[1], ",", Index[2], "]");
}

} // namespace cucheck::cpu

using namespace cucheck::cpu;

/// Returns the number of arguments, as CUDA's printf does.
int __cucheck_cpu_vprintf(uint64_t Format, uint64_t Values) {
  if (!Format)
    return -1;
  Arguments Args(Values);
  Own.Text.clear();
  for (const char *Next = readString(Format); *Next;) {
    if (*Next == '%')
      Next = convert(Next, Args);
    else
      Own.Text += *Next++;
  }
  Locked<Output>()->add(&Output::ForStdout, Own.Text);
  return Args.Count;
}

void __cucheck_cpu_assertfail(uint64_t Message, uint64_t File, uint32_t Line,
                              uint64_t Function, uint64_t) {
  const char *Strings[] = {readString(File), readString(Function),
                           readString(Message)};
  const Registers &R = __cucheck_cpu_registers;
  Locked<Output>()->add(&Output::ForStderr,
                        cat(Strings[0], ":", Line, ": ", Strings[1],
                            ": block: ", list(R.BlockIndex),
                            ", thread: ", list(R.Current->Index),
                            " Assertion `", Strings[2], "` failed.\n"));
  Block::current().fail(cudaErrorAssert);
}
