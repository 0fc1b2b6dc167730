#include "Dependencies.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cucheck::driver {

DependencyRule::DependencyRule(Job &J, const Argument &Source, StringRef Output)
    : J(J), Target(Output), Destination(J.Args.Dependencies.File) {
  bool Alone = J.Args.Dependencies.Alone;
  if (Alone || Target.empty())
    Target = joinPath(J.Args.Nvcc.OutputFolder,
                      sys::path::stem(Source.Words.front()) + ".o");
  if (Destination.empty() && Alone) {
    Destination = J.Args.Output.empty() ? "-" : J.Args.Output;
  } else if (Destination.empty()) {
    SmallString<128> Path(Target);
    sys::path::replace_extension(Path, "d");
    Destination = Path.str();
  }
}

void DependencyRule::addTo(Command &Pass) {
  const DependencyRequest &Request = J.Args.Dependencies;
  if (!Request.Wanted)
    return;
  Lists.push_back(temporaryFile("rule", "d"));
  add(Pass, Request.Options);
  add(Pass, {"-MF", Lists.back()});
  if (!Request.NamesTarget)
    add(Pass, {"-MQ", Target});
  for (const std::string &Path : J.Args.IgnoreLists)
    add(Pass, {"-Xclang", "-fdepfile-entry=" + Path});
}

/// Takes the next name from a rule, with its escapes. Empty at the rule's end.
static StringRef takeName(StringRef &Rule) {
  while (Rule.consume_front(" ") || Rule.consume_front("\\\n"))
    ;
  size_t End = 0;
  while (End < Rule.size() && Rule[End] != ' ' && Rule[End] != '\n')
    End += Rule[End] == '\\' ? 2 : 1;
  StringRef Name = Rule.take_front(End);
  Rule = Rule.substr(End);
  return Name;
}

void DependencyRule::write() const {
  if (Lists.empty() || J.Steps.DryRun)
    return;
  std::vector<std::string> Rules(Lists.size());
  StringRef Targets;
  SetVector<StringRef> Files;
  for (auto [Path, Text] : zip(Lists, Rules)) {
    Text = readFile(Path);
    auto [Head, Rest] = StringRef(Text).split(": ");
    Targets = Head;
    for (StringRef Name; !(Name = takeName(Rest)).empty();)
      Files.insert(Name);
  }
  if (Files.empty())
    return;

  std::string Text = Targets.str() + ":";
  for (StringRef File : Files)
    Text += (File == Files.front() ? " " : " \\\n  ") + File.str();
  Text += "\n";
  if (J.Args.Dependencies.PhonyTargets)
    for (StringRef File : drop_begin(Files))
      Text += File.str() + ":\n";
  J.Steps.write(Destination, Text);
}

} // namespace cucheck::driver
