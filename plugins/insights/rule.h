// A rule: one kind of waste or mistake, and the function that finds it in a trace.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/insights/analysis.h"
#include "replay/base/text.h"
#include "replay/base/units.h"
#include "replay/engine/edits.h"

namespace vkscope::plugins::insights {

using api::Id;
using model::kRoot;
using model::Model;
using model::NodeIndex;

struct Device;

enum class Category : uint8_t { Memory, Bandwidth, Performance, ApiUsage };

enum class Severity : uint8_t {
  Note,     // Worth a look: a judgement, a trade-off, or only possible.
  Warning,  // Surely waste, on the GPUs that the rule names.
  Error,    // The program is wrong.
};

enum class Gpus : uint8_t {
  All,
  Tiled,     // They render in tile memory: phones and Apple's.
  Discrete,  // They have memory of their own.
};

// Which of a rule's findings are repeats of one another. Repeats become one insight, in the words of the first.
enum class Fold : uint8_t {
  // The same call in passes of the same label, on resources of the same name (or, with none, of the same shape), with
  // the same `key`, `file` and `line`.
  LikePlaces,
  LikeResources,  // The same, wherever the node is.
  SameKey,        // `key` alone decides.
};

// One place where a rule fires. Add one for each, in any order.
struct Finding {
  NodeIndex node = kRoot;  // kRoot for a finding about no command.
  Id resource = 0;         // Any object that has a name: also an allocation or a pipeline.
  // Whole sentences about this case, which name the resource. They also stand for its repeats, so they give no path or
  // frame; nor the saving, which is shown beside them.
  std::string message;
  std::vector<NodeIndex> relatedNodes;
  std::vector<Id> relatedResources;
  std::optional<Severity> severity;  // Where it is not the rule's.
  // Under Memory, bytes held: each resource counts once in an insight. Otherwise bytes moved, which add up over places.
  uint64_t savedBytes = 0;
  bool estimated = false;      // Else `savedBytes` is counted.
  uint64_t count = 1;          // How many cases this place has, such as a pass's redundant binds.
  bool assumesRepeat = false;  // It holds only if the frames that follow the trace are like those in it.
  std::string file;            // Of a shader.
  uint32_t line = 0;
  // Tells apart findings that would fold. It is part of the fingerprint, so it holds no id, path or measured figure.
  std::string key;
  Fold fold = Fold::LikePlaces;
  bool candidate = false;  // Too doubtful to be shown until its fix is proved.
  // Empty when a replay cannot tell. The fixes of all an insight's places are proved together.
  std::vector<engine::Edit> fix;
  std::string_view advice;  // A literal, where the rule's does not fit this case.
};

class Findings {
 public:
  void add(Finding finding) { all_.push_back(std::move(finding)); }
  std::vector<Finding> take() { return std::move(all_); }

 private:
  std::vector<Finding> all_;
};

// A rule that cannot judge a trace calls `fail`, and is reported as not run, with that reason.
struct Rule {
  std::string_view id;
  Category category{};
  Severity severity = Severity::Warning;
  Gpus gpus = Gpus::All;
  // Sentences for the page of rules. They are plain text.
  std::string_view problem;
  std::string_view advice;
  std::string_view proof;  // What its fix changes in a replay. Empty for a rule that offers none.
  // It runs for every summary, so it is near-linear in the trace.
  void (*check)(const Analysis&, Findings&) = nullptr;
  // It runs when insights are proved. Where a rule has both, its findings then take the place of those of `check`.
  void (*checkOnDevice)(const Analysis&, Device&, Findings&) = nullptr;
};

// For a message: a debug name in quotes, else the id's text, with an image's size and format or a buffer's size.
std::string mention(const Model& model, Id id);
// To open a sentence: `The pass "Shadows"`.
std::string thePass(const Model& model, NodeIndex pass);

}  // namespace vkscope::plugins::insights
