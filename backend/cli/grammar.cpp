#include "backend/cli/grammar.h"

#include <utility>

namespace vkscope::cli {

Argument& Argument::required() {
  isRequired = true;
  return *this;
}

Argument& Argument::takes(Value kind) {
  value = kind;
  return *this;
}

Argument& Argument::oneOf(std::vector<std::string> choices) {
  words = std::move(choices);
  return takes(Value::Word);
}

Argument& Argument::values(int count) {
  valueCount = count;
  return *this;
}

Argument& Argument::excludes(std::string other) {
  excluded.push_back(std::move(other));
  return *this;
}

Argument& Argument::needs(std::string other) {
  needed.push_back(std::move(other));
  return *this;
}

Syntax::Syntax(std::string usage, std::string job, std::string footer)
    : usage(std::move(usage)), job(std::move(job)), footer(std::move(footer)) {}

Argument& Syntax::add(const std::string& name, std::string valueName, Argument::Target take, std::string help) {
  const size_t comma = name.find(',');
  const bool lettered = comma != std::string::npos;
  return arguments.emplace_back(Argument{.name = lettered ? name.substr(comma + 1) : name,
                                         .letter = lettered ? name.substr(0, comma) : "",
                                         .valueName = std::move(valueName),
                                         .help = std::move(help),
                                         .take = std::move(take)});
}

Argument& Syntax::flag(const std::string& name, bool& into, std::string help) {
  return add(name, "", targetOf(into), std::move(help));
}

Argument& Syntax::addTrace() {
  return positional("FILE", options().open.path, "The trace").required().takes(Value::Trace);
}

Argument& Syntax::addDevice() {
  return option("--device", "ID", options().open.device, "An id from `vkscope devices`, or a part of a name")
      .takes(Value::Device);
}

Argument& Syntax::addJson() { return flag("--json", options().json, "Print the result as JSON"); }

}  // namespace vkscope::cli
