// Two traces side by side: their aligned rows, which of their resources are partners, and what changed.
#pragma once

#include "plugins/compare/work.h"
#include "plugins/sdk/context.h"

namespace vkscope::plugins::compare {

using RowIndex = uint32_t;

// Rows are numbered in order, parents first, from the root's 0.
struct Row {
  const Item* a = nullptr;  // One of the two may be null.
  const Item* b = nullptr;
  RowIndex parent = 0;
  RowIndex end = 0;
  uint32_t index = 0;    // Among its siblings.
  bool changed = false;  // It has both sides, and they differ.
  bool changesInside = false;

  bool isPair() const { return a && b; }
  protocol::ComparedStatus status() const;
};

struct Change {
  protocol::ComparedChange what;  // Without the places.
  std::vector<RowIndex> rows;     // Rising.
  size_t family = 0;              // Shared by the changes of one name, which have other values.
};

// Immutable once made. It may be used only while both sessions are alive.
struct Comparison {
  std::shared_ptr<const Work> a;
  std::shared_ptr<const Work> b;
  bool related = false;
  double likeness = 0;
  std::vector<Row> rows;
  std::unordered_map<api::Id, api::Id> partnersInB;
  std::unordered_map<api::Id, api::Id> partnersInA;
  std::vector<Change> changes;
  std::vector<std::string> notes;

  std::vector<RowIndex> children(RowIndex row) const;
  const model::Node& nodeOf(RowIndex row) const;
  // Those in frames that have a partner.
  std::vector<RowIndex> passes() const;
  // Any two swapchain images are, since the program does not choose among them.
  bool arePartners(api::Id inA, api::Id inB) const;
};

// Fills in the rows and the likeness.
void align(Comparison& comparison);
// Fills in the rest, for related traces.
void findChanges(Comparison& comparison);

std::optional<protocol::ComparedNode> describeNode(const Work& work, const Item* item);
// `"shadow map"`, or `image12`.
std::string quotedName(const model::Model& model, api::Id resource);

// Tells the words of two buffers that differ only because they hold the addresses of partners.
class AddressMatcher {
 public:
  explicit AddressMatcher(const Comparison& comparison);
  void moveTo(model::NodeIndex inA, model::NodeIndex inB);
  // For the word at that offset, which is a multiple of four.
  bool explains(ByteSpan a, ByteSpan b, size_t offset) const;

 private:
  const Comparison& comparison_;
  model::AddressCursor cursorA_;
  model::AddressCursor cursorB_;
  const state::Addresses* a_ = nullptr;
  const state::Addresses* b_ = nullptr;
};

// The two traces of a request.
struct Sides {
  Sides(Context& context, const std::optional<std::string>& trace, const std::optional<std::string>& other);
  // Fails with InvalidParams for unrelated traces.
  const Comparison& related() const;

  Session& a;
  Session& b;
  const Monitor& monitor;
  std::shared_ptr<const Comparison> comparison;
};

protocol::ComparedOutput compareOutput(Context& context, const protocol::CompareOutputParams& params);
protocol::EditPicture comparePicture(Context& context, const protocol::ComparePictureParams& params);
protocol::ComparedTimes compareTimes(Context& context, const protocol::CompareTimesParams& params);

}  // namespace vkscope::plugins::compare
