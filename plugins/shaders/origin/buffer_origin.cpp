// Finds the last write to some bytes of a buffer, among those that the access table says are possible.
#include <algorithm>
#include <utility>

#include "plugins/shaders/origin/inquiry.h"
#include "replay/api/structures.h"
#include "replay/engine/buffer_read.h"
#include "replay/engine/task.h"
#include "replay/model/command_state.h"

namespace vkscope::plugins::shaders {
namespace {

using Kind = protocol::OriginKind;
using state::Use;

std::string spellWords(ByteSpan bytes) {
  std::string all;
  for (size_t first = 0; first < bytes.size(); first += 4) {
    all += first ? ", 0x" : "0x";
    for (size_t i = std::min(first + 4, bytes.size()); i-- > first;) all += text("{:02x}", bytes[i]);
  }
  return all;
}

class BufferOrigin {
 public:
  BufferOrigin(Inquiry& inquiry, const BytesPlace& place, const Moment& moment)
      : inquiry_(inquiry), model_(inquiry.model), place_(place), moment_(moment) {
    const protocol::OriginInput self = inputAt(model_, place, moment);
    origin_ = {.place = self.place.value_or(protocol::ValuePlace{}), .title = self.name, .kind = Kind::Undefined};
  }

  protocol::ValueOrigin find() {
    const std::span<const model::PlacedAccess> all = accessesUntil(inquiry_, place_.buffer, moment_);
    auto each = all.rbegin();
    for (; each != all.rend() && written_.empty(); ++each)
      if (each->kind == state::Access::Kind::Write) consider(*each);
    if (written_.empty()) return {.place = origin_.place, .title = origin_.title, .kind = Kind::Undefined};
    for (const state::Range rest : written_.missing(place_.bytes)) {
      origin_.inputs.push_back(inputAt(model_, BytesPlace{place_.buffer, rest}, moment_));
      origin_.inputs.back().name = "The bytes that this did not write";
    }
    const model::NodeIndex node = moment_.at.value_or(model::kRoot);
    if (const std::optional<model::NodeIndex> earlier = moment_.before ? commandBefore(node) : std::nullopt) {
      origin_.value = spellWords(read(earlier));
    } else if (!moment_.before || !isWrittenAt(node)) {
      origin_.value = spellWords(read(moment_.at));
    }
    if (origin_.kind == Kind::HostWrite && each != all.rend()) compareWith(*each);
    return std::move(origin_);
  }

 private:
  // The capture finds the host's writes in blocks, so it cannot tell a byte that was left from one written again.
  void compareWith(const model::PlacedAccess& earlier) {
    const model::NodeIndex node = earlier.position.node;
    const bool isCommand = earlier.how.use != Use::Host && earlier.how.use != Use::Restore;
    if (isCommand && !origin_.value.empty() && spellWords(read(node)) != origin_.value) return;
    origin_.doubts.emplace_back("The host may have written only beside these bytes: they were not seen to change.");
    if (!isCommand) return;
    origin_.inputs.push_back(inputAt(model_, place_, {node}));
    origin_.inputs.back().name = "What the bytes held before";
  }

  Bytes read(std::optional<model::NodeIndex> at) {
    return engine::runTask(*inquiry_.session.worker(), engine::BufferReadTask{place_.buffer, at, {place_.bytes}},
                           inquiry_.monitor, &inquiry_.warnings);
  }

  // In the same batch, so that no host write lies between.
  std::optional<model::NodeIndex> commandBefore(model::NodeIndex node) const {
    const model::Step* batch = model::batchAround(model_, node);
    while (batch && node-- > batch->node)
      if (model_.tree()[node].isLeaf()) return node;
    return std::nullopt;
  }

  bool isWrittenAt(model::NodeIndex node) {
    return std::ranges::any_of(accessesUntil(inquiry_, place_.buffer, {node}), [&](const model::PlacedAccess& each) {
      return each.writes() && each.position.node == node && state::intersection(each.bytes, place_.bytes).size;
    });
  }

  void consider(const model::PlacedAccess& access) {
    const state::Range part = state::intersection(access.bytes, place_.bytes);
    const model::NodeIndex node = access.position.node;
    if (!part.size) return;
    if (access.how.use == Use::Host || access.how.use == Use::Restore) return considerHost(access);
    if (access.how.use == Use::Storage || access.how.use == Use::Address) return considerShaders(node, part);

    const api::CallId call = model_.tree()[node].call.call;
    origin_.inputs = sourcesOf(model_, node, BytesPlace{place_.buffer, part});
    // The rows of an image leave gaps.
    if (origin_.inputs.empty() &&
        (call == api::CallId::CmdCopyImageToBuffer || call == api::CallId::CmdCopyImageToBuffer2))
      return;
    origin_.kind = call == api::CallId::CmdFillBuffer     ? Kind::Clear
                   : call == api::CallId::CmdUpdateBuffer ? Kind::Update
                   : origin_.inputs.empty()               ? Kind::Other
                                                          : Kind::Copy;
    if (origin_.kind == Kind::Other)
      origin_.doubts.emplace_back("It is the last command that may have written here. What it read is not followed.");
    nameCommand(model_, node, origin_);
    written_.add(part);
  }

  void considerHost(const model::PlacedAccess& access) {
    const auto& contents = model_.steps()[access.position.step].record.as<api::TraceBufferContents>();
    for (const state::Range range : api::items(contents.pRanges, contents.rangeCount))
      written_.add(state::intersection(range, place_.bytes));
    if (written_.empty()) return;
    origin_.kind = access.how.use == Use::Host ? Kind::HostWrite : Kind::Start;
    if (origin_.kind == Kind::HostWrite) nameCommand(model_, access.position.node, origin_);
  }

  void considerShaders(model::NodeIndex node, state::Range part) {
    if (std::exchange(tried_, node) == node) return;
    if (!explainStore(inquiry_, node, place_, origin_, written_)) {
      const std::optional<model::NodeIndex> earlier = commandBefore(node);
      if (!earlier || read(earlier) == read(node)) return;
      origin_.doubts.emplace_back("The command changed these bytes, but the invocation that did was not found.");
    }
    if (written_.empty()) written_.add(part);
    origin_.kind = model_.tree()[node].kind == model::NodeKind::Draw ? Kind::Draw : Kind::Dispatch;
    nameCommand(model_, node, origin_);
  }

  Inquiry& inquiry_;
  const model::Model& model_;
  const BytesPlace& place_;
  const Moment& moment_;
  protocol::ValueOrigin origin_;
  state::RangeSet written_;
  model::NodeIndex tried_ = model::kRoot;
};

}  // namespace

protocol::ValueOrigin originOf(Inquiry& inquiry, const BytesPlace& place, const Moment& moment) {
  return BufferOrigin(inquiry, place, moment).find();
}

}  // namespace vkscope::plugins::shaders
