#include "plugins/navigator/breakpoints.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "plugins/navigator/filter.h"
#include "plugins/sdk/accesses.h"
#include "plugins/sdk/pipelines.h"
#include "replay/base/error.h"
#include "replay/model/lookup.h"
#include "replay/state/labels.h"
#include "replay/state/render_pass.h"

namespace vkscope::plugins {
namespace {

using model::NodeIndex;
using Stops = std::vector<NodeIndex>;

// The stops of every source line that is in some node's stack.
struct SourceLines {
  explicit SourceLines(const model::Model& model) {
    using Lines = std::set<std::pair<std::string, uint32_t>>;
    Lines previous;
    for (NodeIndex index = 1; index < model.tree().size(); ++index) {
      Lines lines;
      bool isCaller = false;
      for (const model::StackFrame& frame : model.stackOf(index)) {
        hasStacks = true;
        if (frame.file.empty() || frame.line == 0) continue;
        const auto [line, isNew] = lines.emplace(frame.file, frame.line);
        if (isNew && !(isCaller && previous.contains(*line))) files[frame.file][frame.line].push_back(index);
        isCaller |= frame.inProject;
      }
      if (!lines.empty()) previous = std::move(lines);
    }
  }

  bool hasStacks = false;
  std::map<std::string, std::map<uint32_t, Stops>> files;
};

// Debug information may hold a path that is relative to wherever the compiler ran.
bool sameFile(const std::string& one, const std::string& other) {
  const auto rooted = [](const std::string& path) { return (std::filesystem::path("/") / path).lexically_normal(); };
  const auto endsWith = [&](const std::string& whole, const std::string& tail) {
    return !tail.starts_with('/') && rooted(whole).native().ends_with(rooted(tail).native());
  };
  std::error_code missing;
  return rooted(one) == rooted(other) || endsWith(one, other) || endsWith(other, one) ||
         std::filesystem::equivalent(one, other, missing);
}

// These take a name that is folded.
void addLabel(const model::Tree& tree, const std::string& name, Stops& stops) {
  for (NodeIndex index = 1; index < tree.size(); ++index) {
    const model::Node& node = tree[index];
    if (node.kind == model::NodeKind::Group || node.kind == model::NodeKind::Pass) {
      // A pass may take its name from the group around it, and the two are then one place to a user.
      const bool repeats = node.kind == model::NodeKind::Pass && tree[node.parent].kind == model::NodeKind::Group &&
                           fold(tree.label(node.parent)) == name;
      if (!node.continued && !repeats && fold(tree.label(index)) == name) stops.push_back(index);
    } else if (node.kind == model::NodeKind::Call) {
      const std::optional<state::Label> label = state::labelOf(node.call);
      if (label && label->kind == state::Label::Kind::Insert && fold(label->name) == name) stops.push_back(index);
    }
  }
}

// The access table has an attachment's writes where its pass ends, but a user looks for the draws.
void addDrawsInto(const model::Model& model, const model::Resource& image, NodeIndex pass, Stops& stops) {
  const model::Tree& tree = model.tree();
  bool isKnown = false;  // For this subpass.
  bool isTarget = false;
  for (NodeIndex part = pass; part != model::kRoot; part = tree[part].continuation)
    for (NodeIndex index = part; index < tree[part].end; ++index) {
      const model::Node& node = tree[index];
      if (node.isLeaf() && state::beginsNextSubpass(node.call.call)) isKnown = false;
      if (node.kind != model::NodeKind::Draw) continue;
      if (!std::exchange(isKnown, true))
        isTarget = std::ranges::any_of(model::slotsAt(model, index), [&](const model::Slot& slot) {
          return slot.image.resource == &image && !slot.name.starts_with("resolve");
        });
      if (isTarget) stops.push_back(index);
    }
}

void addWrites(Session& session, const std::string& name, Stops& stops) {
  const model::Model& model = session.model();
  for (const model::Resource& resource : model.resources()) {
    if (fold(model.nameOf(resource.id)) != name && fold(model.idText(resource.id)) != name) continue;
    const auto& usages = possibleAccesses(session).resources();
    const auto usage = usages.find(resource.id);
    if (usage == usages.end()) continue;
    std::set<NodeIndex> passes;
    for (const model::PlacedAccess& access : usage->second.accesses) {
      if (access.kind != state::Access::Kind::Write && !access.cleared) continue;
      if (!model.steps()[access.position.step].isBatch()) continue;
      stops.push_back(access.position.node);
      if (resource.image) passes.insert(model.tree().renderPassAround(access.position.node));
    }
    for (const NodeIndex pass : passes) addDrawsInto(model, resource, pass, stops);
  }
}

}  // namespace

Stops stopsOf(Session& session, const protocol::Breakpoint& breakpoint) {
  Stops stops;
  const auto add = [&](const Stops& more) { stops.insert(stops.end(), more.begin(), more.end()); };
  if (breakpoint.label) addLabel(session.model().tree(), fold(*breakpoint.label), stops);
  if (breakpoint.write) addWrites(session, fold(*breakpoint.write), stops);
  if (breakpoint.pipeline)
    for (const Pipeline& pipeline : session.state<Pipelines>().all())
      if (fold(pipeline.node.label) == fold(*breakpoint.pipeline) || pipeline.node.path == *breakpoint.pipeline)
        add(pipeline.actions);
  if (breakpoint.source)
    for (const auto& [file, lines] : session.state<SourceLines>().files)
      if (lines.contains(breakpoint.source->line) && sameFile(file, breakpoint.source->file))
        add(lines.at(breakpoint.source->line));
  std::ranges::sort(stops);
  stops.erase(std::unique(stops.begin(), stops.end()), stops.end());
  return stops;
}

std::string whyNoStops(Session& session, const protocol::Breakpoint& breakpoint) {
  if (!breakpoint.source)
    return "the trace has no such label, pipeline in use or resource that a command writes; give the whole name, as "
           "the navigator shows it";
  const SourceLines& known = session.state<SourceLines>();
  if (!known.hasStacks) return "the trace has no call stacks; capture it with --stacks";
  const protocol::SourceLine& wanted = *breakpoint.source;
  for (const auto& [file, lines] : known.files) {
    if (!sameFile(file, wanted.file)) continue;
    const auto next = lines.lower_bound(wanted.line);
    return text("this line recorded no command of the trace; line {} did",
                next == lines.end() ? lines.rbegin()->first : next->first);
  }
  return "this file recorded no command of the trace, or was built without debug information (-g)";
}

}  // namespace vkscope::plugins
