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

Json rowsOf(const protocol::Node& node) { return {{"path", node.path}, {"kind", nameOf(node.kind)}}; }

}  // namespace

Inspection::Inspection(Link& link, const std::string& path, const Editor& editor,
                       const std::optional<ShaderStepper::Stop>& shader, ShaderSources& sources)
    : link_(link), editor_(editor) {
  for (size_t depth = 0; shader && depth < shader->at.frames.size(); ++depth) {
    const protocol::ShaderFrame& frame = shader->at.frames[depth];
    const bool isEntry = depth + 1 == shader->at.frames.size();
    Json& shown = addFrame(isEntry ? text("{} ({})", frame.function, shader->at.title) : frame.function, path, nullptr);
    shown["source"] = sources.show(shader->at.shader, frame.file);
    shown["line"] = std::max(frame.line, 1U) - 1 + editor.firstLine;
    shown["column"] = editor.firstColumn;
    frames_.back().inShader = ShaderQuery{.choice = shader->choice, .step = shader->at.step, .frame = depth};
  }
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
    shown["line"] = source->line - 1 + editor_.firstLine;
    shown["column"] = editor_.firstColumn;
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

const Inspection::Frame& Inspection::frameWithId(size_t id) const {
  if (id < 1 || id > frames_.size()) fail(ErrorCode::InvalidParams, "this stop has no stack frame {}", id);
  return frames_[id - 1];
}

Json Inspection::scopesOf(const std::string& node) {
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

  Json scopes = Json::object();
  if (details.call) scopes["Arguments"] = Json::parse(details.call->arguments.text);
  scopes["State"] = setters;
  scopes["Bindings"] = bindings;
  scopes["Node"] = rowsOf(details.node);
  return scopes;
}

Json Inspection::scopes(const Json& arguments) {
  const Frame& frame = frameWithId(arguments.at("frameId").get<size_t>());
  Json scopes = Json::array();
  const auto add = [&](const std::string& name, size_t reference) {
    if (reference) scopes.push_back({{"name", name}, {"variablesReference", reference}, {"expensive", false}});
  };
  if (!frame.inShader) {
    const Json all = scopesOf(frame.node);
    for (const auto& scope : all.items()) add(scope.key(), referenceTo(scope.value()));
    return {{"scopes", scopes}};
  }
  using protocol::ShaderScope;
  for (const auto& [name, scope] :
       {std::pair("Locals", ShaderScope::Locals), std::pair("Globals", ShaderScope::Globals),
        std::pair("Read", ShaderScope::Reads)}) {
    ShaderQuery query = *frame.inShader;
    query.scope = scope;
    values_.emplace_back(std::in_place_type<ShaderValue>, ShaderValue{query});
    add(name, values_.size());
  }
  scopes[0]["presentationHint"] = "locals";
  add("Node", referenceTo(rowsOf(link_.call<protocol::GetNode>({.node = frame.node}).node)));
  return {{"scopes", scopes}};
}

Json Inspection::describe(ShaderQuery query, const protocol::ShaderVariable& variable, const char* key) {
  constexpr uint64_t kMostUnpaged = 100;
  Json row{{key, variable.value},
           {"variablesReference", 0},
           {"presentationHint", {{"attributes", Json::array({"readOnly"})}}}};
  if (editor_.showsTypes && !variable.type.empty()) row["type"] = variable.type;
  if (variable.parts == 0) return row;
  query.scope.reset();
  query.expression = variable.expression;
  const bool isPaged = variable.parts > kMostUnpaged;
  values_.emplace_back(std::in_place_type<ShaderValue>, ShaderValue{query, isPaged});
  row["variablesReference"] = values_.size();
  if (isPaged) row["indexedVariables"] = variable.parts;
  return row;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the list that holds it grows meanwhile.
Json Inspection::shaderVariables(ShaderValue parent, const Json& arguments) {
  Json rows = Json::array();
  if (arguments.value("filter", "") == (parent.isPaged ? "named" : "indexed")) return {{"variables", rows}};
  ShaderQuery page = parent.query;
  page.offset = arguments.value("start", uint64_t{0});
  if (const uint64_t count = arguments.value("count", uint64_t{0})) page.limit = count;
  for (const protocol::ShaderVariable& each : link_.call<protocol::ListShaderVariables>(page).variables) {
    Json row = describe(parent.query, each, "value");
    row["name"] = each.name;
    row["evaluateName"] = each.expression;
    rows.push_back(std::move(row));
  }
  return {{"variables", rows}};
}

Json Inspection::evaluate(const Json& arguments) {
  const auto expression = arguments.at("expression").get<std::string>();
  const Frame& frame = frameWithId(arguments.value("frameId", size_t{1}));
  if (frame.inShader) {
    ShaderQuery query = *frame.inShader;
    query.expression = expression;
    query.limit = 0;
    const protocol::ShaderVariables found = link_.call<protocol::ListShaderVariables>(query);
    return describe(*frame.inShader, found.whole.value_or(protocol::ShaderVariable()), "result");
  }
  // What an editor's hover would find among the variables by itself.
  for (const Json& scope : scopesOf(frame.node)) {
    const Json* value = &scope;
    for (size_t start = 0, end = 0; value && end != std::string::npos; start = end + 1) {
      end = expression.find('.', start);
      const std::string name = expression.substr(start, end - start);
      value = value->contains(name) ? &value->at(name) : nullptr;
    }
    if (value) return {{"result", previewOf(*value)}, {"variablesReference", referenceTo(*value)}};
  }
  fail(ErrorCode::InvalidParams, "this frame has no such variable, and is not in a shader");
}

Json Inspection::variables(const Json& arguments) {
  const auto reference = arguments.at("variablesReference").get<size_t>();
  if (reference < 1 || reference > values_.size())
    fail(ErrorCode::InvalidParams, "this stop has no variables with the reference {}", reference);
  if (const auto* inShader = std::get_if<ShaderValue>(&values_[reference - 1]))
    return shaderVariables(*inShader, arguments);
  const Json parent = std::get<Json>(values_[reference - 1]);
  Json rows = Json::array();
  // None is announced as indexed.
  if (arguments.value("filter", Json()) == "indexed") return {{"variables", rows}};
  // An editor may give null for what it leaves out.
  const auto numberNamed = [&](const char* name) {
    const Json given = arguments.value(name, Json());
    return given.is_number_unsigned() ? given.get<size_t>() : size_t{0};
  };
  const size_t start = numberNamed("start");
  const size_t count = numberNamed("count");
  size_t index = 0;
  for (const auto& item : parent.items())
    if (index++ >= start && (count == 0 || rows.size() < count))
      rows.push_back({{"name", parent.is_array() ? "[" + item.key() + "]" : item.key()},
                      {"value", previewOf(item.value())},
                      {"variablesReference", referenceTo(item.value())}});
  return {{"variables", rows}};
}

size_t Inspection::referenceTo(const Json& value) {
  if (!value.is_structured() || value.empty()) return 0;
  values_.emplace_back(std::in_place_type<Json>, value);
  return values_.size();
}

}  // namespace vkscope::dap
