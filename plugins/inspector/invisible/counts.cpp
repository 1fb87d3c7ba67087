// Whether the draw asks for anything: its arguments, those in buffers, and its condition.

#include <cstring>

#include "plugins/inspector/invisible/inquiry.h"
#include "replay/api/structures.h"
#include "replay/engine/buffer_read.h"
#include "replay/engine/task.h"

namespace vkscope::plugins::inspector {
namespace {

// One draw's counts, whose product is its work.
using Counts = std::vector<std::pair<const char*, uint32_t>>;

struct Asked {
  uint32_t draws = 1;
  bool any = true;  // Also when the call is one whose arguments tell nothing.
  Counts first;
};

// A part of a buffer as the draw's pass begins. Nothing inside a pass can write arguments for that pass.
class BufferWords {
 public:
  BufferWords(const Inquiry& inquiry, api::Id buffer, uint64_t offset, uint64_t size = sizeof(uint32_t)) {
    const model::Resource* resource = inquiry.model.findResource(buffer);
    if (!resource || !resource->buffer) inquiry.model.reader().damaged("a draw takes arguments from no buffer");
    const state::Range part = state::intersection({offset, size}, {0, resource->buffer->size});
    if (part.size)
      bytes_ = engine::runTask(inquiry.worker, engine::BufferReadTask{buffer, inquiry.passNode + 1, {part}},
                               inquiry.monitor);
  }

  // From the start of the part.
  std::optional<uint32_t> at(uint64_t offset) const {
    uint32_t word = 0;
    if (offset > bytes_.size() || bytes_.size() - offset < sizeof word) return std::nullopt;
    std::memcpy(&word, &bytes_[offset], sizeof word);
    return word;
  }

 private:
  Bytes bytes_;
};

bool asksForSome(const Counts& counts) {
  return std::ranges::all_of(counts, [](const auto& each) { return each.second != 0; });
}

Asked direct(Counts counts) { return {.any = asksForSome(counts), .first = std::move(counts)}; }

template <class Call>
Asked indirect(Inquiry& inquiry, const Call& call, const std::vector<const char*>& names) {
  Asked asked{.any = false};
  if constexpr (requires { call.countBuffer; }) {
    const uint32_t count = BufferWords(inquiry, api::idOf(call.countBuffer), call.countBufferOffset).at(0).value_or(0);
    asked.draws = std::min(count, call.maxDrawCount);
    if (!count) inquiry.linkObject("Count", api::idOf(call.countBuffer)).offset = call.countBufferOffset;
  } else {
    asked.draws = call.drawCount;
  }
  if (!asked.draws) return asked;
  const BufferWords words(inquiry, api::idOf(call.buffer), call.offset,
                          (uint64_t{asked.draws - 1} * call.stride) + (names.size() * sizeof(uint32_t)));
  for (uint64_t draw = 0; draw < asked.draws && !asked.any; ++draw) {
    const uint64_t start = draw * call.stride;
    if (draw && (!call.stride || !words.at(start))) break;
    Counts counts;
    for (const char* name : names)
      counts.emplace_back(name, words.at(start + (counts.size() * sizeof(uint32_t))).value_or(0));
    asked.any = asksForSome(counts);
    if (!draw) asked.first = std::move(counts);
  }
  if (!asked.any) inquiry.linkObject("Arguments", api::idOf(call.buffer)).offset = call.offset;
  return asked;
}

Asked askedBy(Inquiry& inquiry, const api::Record& record) {
  const std::vector<const char*> vertices{"vertexCount", "instanceCount"};
  const std::vector<const char*> indices{"indexCount", "instanceCount"};
  const std::vector<const char*> groups{"groupCountX", "groupCountY", "groupCountZ"};
  if (const auto* call = record.get<api::CmdDraw>())
    return direct({{vertices[0], call->vertexCount}, {vertices[1], call->instanceCount}});
  if (const auto* call = record.get<api::CmdDrawIndexed>())
    return direct({{indices[0], call->indexCount}, {indices[1], call->instanceCount}});
  if (const auto* call = record.get<api::CmdDrawMeshTasksEXT>())
    return direct({{groups[0], call->groupCountX}, {groups[1], call->groupCountY}, {groups[2], call->groupCountZ}});
  if (const auto* call = record.get<api::CmdDrawIndirect>()) return indirect(inquiry, *call, vertices);
  if (const auto* call = record.get<api::CmdDrawIndirectCount>()) return indirect(inquiry, *call, vertices);
  if (const auto* call = record.get<api::CmdDrawIndexedIndirect>()) return indirect(inquiry, *call, indices);
  if (const auto* call = record.get<api::CmdDrawIndexedIndirectCount>()) return indirect(inquiry, *call, indices);
  if (const auto* call = record.get<api::CmdDrawMeshTasksIndirectEXT>()) return indirect(inquiry, *call, groups);
  if (const auto* call = record.get<api::CmdDrawMeshTasksIndirectCountEXT>()) return indirect(inquiry, *call, groups);
  // The device's count of vertices tells of the rest.
  return {};
}

bool passesCondition(Inquiry& inquiry) {
  const model::BoundBuffer& predicate = inquiry.state.predicate;
  if (!predicate.buffer) return true;
  const auto* begin = inquiry.model.tree()[predicate.node].call.get<api::CmdBeginConditionalRenderingEXT>();
  const bool inverted = begin && (begin->pConditionalRenderingBegin->flags & VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT);
  const uint32_t value = BufferWords(inquiry, predicate.buffer, predicate.offset).at(0).value_or(0);
  if ((value != 0) != inverted) return true;
  inquiry.blame(
      Cause::Condition,
      text("Conditional rendering leaves the draw out: its {}predicate is {}.", inverted ? "inverted " : "", value),
      "Look at what last wrote the predicate.");
  inquiry.addFact("predicate", std::to_string(value));
  inquiry.linkObject("Predicate", predicate.buffer).offset = predicate.offset;
  inquiry.linkNode("Condition", predicate.node);
  return false;
}

}  // namespace

bool checkCount(Inquiry& inquiry) {
  if (!passesCondition(inquiry)) return inquiry.addStage("vertices", "Vertices", 0, "vertices");
  const Asked asked = askedBy(inquiry, inquiry.model.tree()[inquiry.draw].call);
  if (asked.any) return true;

  const auto zero = std::ranges::find(asked.first, 0U, &Counts::value_type::second);
  std::string summary = "The draw count is 0.";
  if (asked.draws == 1) summary = text("The draw asks for nothing: {} is 0.", zero->first);
  if (asked.draws > 1)
    summary = text("Each of the {} draws asks for nothing. In the first, {} is 0.", asked.draws, zero->first);
  inquiry.blame(Cause::ZeroCount, summary,
                inquiry.answer.links.empty() ? "Look at the code that works out the call's arguments."
                                             : "Look at what last wrote the buffer, such as a culling pass.");
  if (asked.draws != 1) inquiry.addFact("drawCount", std::to_string(asked.draws));
  for (const auto& [name, value] : asked.first) inquiry.addFact(name, std::to_string(value));
  return inquiry.addStage("vertices", "Vertices", 0, "vertices");
}

}  // namespace vkscope::plugins::inspector
