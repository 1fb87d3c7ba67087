// The tree of `browse/…`: its places, their children, and what is said of each. It asks the other plugins' methods.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plugins/sdk/context.h"
#include "protocol/parts/browse.h"
#include "protocol/parts/profiling.h"
#include "protocol/parts/summary.h"

namespace vkscope::plugins::browse {

using model::NodeIndex;

enum class Section : uint8_t { Commands, ApiCalls, Resources, Performance, Insights, Root };
inline constexpr std::array<std::string_view, 5> kSections{"commands", "api_calls", "resources", "performance",
                                                           "insights"};
// In the order of protocol::InspectedKind.
inline constexpr std::array<std::string_view, 6> kFolders{"images",    "buffers",  "structures",
                                                          "pipelines", "samplers", "shaders"};

// A place in the tree. Commands, calls and times have the same nodes.
struct Spot {
  Section section = Section::Root;
  NodeIndex node = model::kRoot;
  // The names after the node, or after the section: a stage and a binding, a folder and an id, or an insight.
  std::vector<std::string> below;

  bool hasNodes() const {
    return section == Section::Commands || section == Section::ApiCalls || section == Section::Performance;
  }
  bool operator==(const Spot&) const = default;
};

// A row may lead anywhere: the children of a resource are the commands that use it.
struct Child {
  std::string name;
  Spot spot;
  std::string label;  // This and the next replace the place's own, unless they are empty.
  std::string summary;
};

// Something that a command has bound, or a group of those, which is a stage if it has a shader.
struct Bound {
  std::string name;
  std::string title;
  std::optional<protocol::BoundItem> item;
  std::string set;  // The debug name of its descriptor set, if that has one.
  std::vector<Bound> children;
};

// For one request, during which it keeps what it has asked for.
class Browser {
 public:
  Browser(Context& context, const std::optional<std::string>& trace);

  // paths.cpp. A failure suggests the nearest name.
  Spot resolve(const std::string& from, const std::string& path);
  std::string pathOf(const Spot& spot) const;
  std::vector<std::pair<std::string, Spot>> links(const Spot& spot);
  Spot step(const Spot& from, int64_t by);

  // rows.cpp
  protocol::BrowseItem describe(const Spot& spot);
  protocol::BrowseItem describe(const Child& child);
  std::vector<Child> children(const Spot& spot);

  // find.cpp
  std::vector<Child> find(const Spot& under, const std::string& filter, const std::optional<std::string>& kind);

  // facts.cpp
  std::vector<protocol::BrowseFact> facts(const Spot& spot);

  // What the rows that were listed do not tell.
  std::vector<std::string> notes;

 private:
  std::optional<Spot> childNamed(const Spot& spot, const std::string& name);
  std::optional<Spot> labelled(const Spot& spot, const std::string& label);
  Spot follow(const Spot& spot, const std::string& name, bool isFirst);
  Spot walk(Spot spot, std::string_view path);
  Spot spotOfNode(const std::string& path) const;
  std::optional<Spot> spotOfResource(const std::string& name);

  void describeNode(const Spot& spot, protocol::BrowseItem& item);
  void describeTime(const Spot& spot, protocol::BrowseItem& item);
  void describeBound(const Spot& spot, protocol::BrowseItem& item);
  std::vector<Child> commandChildren(const Spot& spot);
  std::vector<Child> resourceChildren(const Spot& spot);
  std::vector<Child> timeChildren(const Spot& spot);
  std::vector<Child> insightChildren(const Spot& spot);

  bool isCommand(NodeIndex node) const;
  std::string within(NodeIndex node) const;
  std::string workIn(NodeIndex node) const;
  const std::vector<Bound>& boundAt(NodeIndex node);
  // Null when the node has none by those names.
  const Bound* boundOf(const Spot& spot);
  std::optional<protocol::Inspected> inspect(const std::string& name, const std::optional<std::string>& at = {});
  const std::vector<protocol::Insight>& insights();
  const protocol::Insight& insightOf(const Spot& spot);
  // Without `measure`, only what a profile has already.
  const protocol::PassTimes& passTimes(bool measure);

  Context& context_;
  Session& session_;
  const model::Tree& tree_;
  std::map<NodeIndex, std::vector<Bound>> bound_;
  std::optional<std::vector<protocol::Insight>> insights_;
  std::optional<protocol::PassTimes> passTimes_;
  std::map<std::string, std::string> timeTexts_;  // By a node's path.
};

// What is bound, in a line.
std::string summaryOf(const protocol::BoundItem& item, const std::string& set);
// Unique among a trace's insights, and the same in the next capture.
std::string nameOfInsight(const protocol::Insight& insight);

}  // namespace vkscope::plugins::browse
