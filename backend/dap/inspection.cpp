#include "backend/dap/inspection.h"

#include <algorithm>
#include <filesystem>
#include "protocol/parts/attachments.h"
#include "protocol/parts/stepping.h"

namespace vkscope::dap {
namespace {

// A row is known by its name, so one that comes again is numbered.
void addRow(Json& rows, const std::string& name, Json value) {
  std::string unique = name;
  for (int count = 2; rows.contains(unique); ++count) unique = text("{} ({})", name, count);
  rows[unique] = std::move(value);
}

// One line, which for a structure is its first fields.
std::string previewOf(const Json& value, bool nested = false) {
  constexpr size_t kEnough = 80;
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_structured()) return value.dump();
  if (nested && !value.empty()) return value.is_array() ? "[…]" : "{…}";
  std::string inside;
  for (const auto& item : value.items()) {
    if (item.key() == "commandBuffer" || item.key() == "sType") continue;
    if (!inside.empty()) inside += ", ";
    if (inside.size() > kEnough) {
      inside += "…";
      break;
    }
    inside += (value.is_array() ? "" : item.key() + ": ") + previewOf(item.value(), true);
  }
  return value.is_array() ? "[" + inside + "]" : "{" + inside + "}";
}

}  // namespace

Inspection::Inspection(Link& link, const std::string& path, int firstLine, int firstColumn)
    : link_(link), firstLine_(firstLine), firstColumn_(firstColumn) {
  std::vector<protocol::StackFrame> recorded;
  for (std::string place = path;; place.resize(place.rfind('/'))) {
    const protocol::NodeDetails details = link.call<protocol::GetNode>({.node = place});
    const auto stack = details.stack.value_or(std::vector<protocol::StackFrame>());
    const auto own = std::ranges::find(stack, true, &protocol::StackFrame::inProject);
    addFrame(details.node.label, place, own == stack.end() ? nullptr : &*own);
    if (place == path) recorded = stack;
    if (place.find('/') == std::string::npos) break;
  }
  if (!recorded.empty()) addFrame("Recorded by", path, nullptr)["presentationHint"] = "label";
  for (const protocol::StackFrame& frame : recorded)
    addFrame(frame.function.empty() ? frame.module : frame.function, path, &frame)["presentationHint"] =
        frame.inProject ? "normal" : "subtle";
}

Json& Inspection::addFrame(const std::string& name, const std::string& node, const protocol::StackFrame* source) {
  Json shown{{"id", frames_.size() + 1}, {"name", name}, {"line", 0}, {"column", 0}};
  // A relative path starts from wherever the compiler ran, which is not known.
  std::error_code missing;
  if (source && source->line > 0 && (source->file.starts_with('/') || std::filesystem::exists(source->file, missing))) {
    const std::filesystem::path file = std::filesystem::absolute(source->file).lexically_normal();
    shown["source"] = {{"name", file.filename().native()},
                       {"path", file.native()},
                       {"presentationHint", source->inProject ? "normal" : "deemphasize"}};
    shown["line"] = source->line - 1 + firstLine_;
    shown["column"] = firstColumn_;
  }
  frames_.push_back({std::move(shown), node});
  return frames_.back().shown;
}

Json Inspection::stackTrace(const Json& arguments) const {
  const size_t levels = arguments.value("levels", size_t{0});
  Json frames = Json::array();
  for (size_t i = arguments.value("startFrame", size_t{0}); i < frames_.size(); ++i)
    if (levels == 0 || frames.size() < levels) frames.push_back(frames_[i].shown);
  return {{"stackFrames", frames}, {"totalFrames", frames_.size()}};
}

Json Inspection::scopes(const Json& arguments) {
  const auto id = arguments.at("frameId").get<size_t>();
  if (id < 1 || id > frames_.size()) fail(ErrorCode::InvalidParams, "this stop has no stack frame {}", id);
  const std::string& node = frames_[id - 1].node;
  const protocol::NodeDetails details = link_.call<protocol::GetNode>({.node = node});
  const protocol::CommandState state = link_.call<protocol::GetState>({.node = node});

  Json setters = Json::object();
  for (const protocol::NodeDetails& setter : state.setters)
    if (setter.call) addRow(setters, setter.call->name, Json::parse(setter.call->arguments.text));
  Json bindings = Json::object();
  if (details.pipeline) bindings["pipeline"] = details.pipeline->label;
  if (details.node.kind >= protocol::NodeKind::Pass)
    for (const protocol::Attachment& each : link_.call<protocol::ListAttachments>({.at = node}).attachments)
      bindings[each.slot] = each.resource;
  for (const protocol::ResourceUse& use : state.resources)
    addRow(bindings, use.resource, text("{} ({})", use.written ? "written" : "read", use.resourceId));

  Json scopes = Json::array();
  const auto add = [&](const char* name, const Json& rows) {
    if (!rows.empty())
      scopes.push_back({{"name", name}, {"variablesReference", referenceTo(rows)}, {"expensive", false}});
  };
  if (details.call) add("Arguments", Json::parse(details.call->arguments.text));
  add("State", setters);
  add("Bindings", bindings);
  add("Node", {{"path", node}, {"kind", nameOf(details.node.kind)}});
  return {{"scopes", scopes}};
}

Json Inspection::variables(const Json& arguments) {
  const auto reference = arguments.at("variablesReference").get<size_t>();
  if (reference < 1 || reference > values_.size())
    fail(ErrorCode::InvalidParams, "this stop has no variables with the reference {}", reference);
  const Json parent = values_[reference - 1];
  Json rows = Json::array();
  for (const auto& item : parent.items())
    rows.push_back({{"name", parent.is_array() ? "[" + item.key() + "]" : item.key()},
                    {"value", previewOf(item.value())},
                    {"variablesReference", referenceTo(item.value())}});
  return {{"variables", rows}};
}

size_t Inspection::referenceTo(const Json& value) {
  if (!value.is_structured() || value.empty()) return 0;
  values_.push_back(value);
  return values_.size();
}

}  // namespace vkscope::dap
