#include "plugins/inspector/rays/addressed.h"

#include "replay/api/structures.h"
#include "replay/engine/gather_task.h"
#include "replay/engine/task.h"

namespace vkscope::plugins::inspector::rays {

void Reading::warn(const std::string& warning) {
  constexpr size_t kMost = 20;
  if (warnings.size() < kMost && std::ranges::find(warnings, warning) == warnings.end()) warnings.push_back(warning);
}

Addressed::Addressed(Reading& reading, const model::Step& step, model::NodeIndex node)
    : reading_(reading),
      step_(step),
      node_(node),
      cursor_(reading.session.model().addressChanges()),
      addresses_(&cursor_.at(step.device, step.node)) {
  if (!step.isBatch())
    content_ = reading.session.model().reader().content(step.record.as<api::TraceStructureContents>().content);
}

Bytes Addressed::read(const std::vector<state::Range>& ranges) const {
  if (reading_.monitor.cancelled()) fail(ErrorCode::Cancelled, "cancelled");
  if (!step_.isBatch()) {
    Bytes all;
    for (const state::Range range : ranges) std::ranges::copy(restored(range), std::back_inserter(all));
    return all;
  }

  engine::GatherTask task{node_};
  for (const state::Range range : ranges) {
    if (!range.size) continue;
    const auto place = addresses_->find(range.offset);
    if (!place || place->bytes.size < range.size)
      fail(ErrorCode::Unsupported, "{} reads {} at the address {:#x}, which no buffer holds",
           reading_.session.model().tree().path(node_), counted(range.size, "byte"), range.offset);
    engine::GatherTask::Part* last = task.parts.empty() ? nullptr : &task.parts.back();
    if (last && last->buffer == place->buffer && state::endOf(last->bytes) == place->bytes.offset) {
      last->bytes.size += range.size;
    } else {
      task.parts.push_back({place->buffer, {place->bytes.offset, range.size}});
    }
  }
  if (task.parts.empty()) return {};
  std::vector<std::string> warnings;
  Bytes all = engine::runTask(*reading_.session.worker(), task, reading_.monitor, &warnings);
  for (const std::string& warning : warnings) reading_.warn(warning);
  return all;
}

ByteSpan Addressed::restored(state::Range wanted) const {
  const auto& event = step_.record.as<api::TraceStructureContents>();
  uint64_t start = 0;
  for (const state::Range piece : api::items(event.pRanges, event.rangeCount)) {
    if (wanted.offset >= piece.offset && state::intersection(piece, wanted).size == wanted.size)
      return ByteSpan(content_).subspan(start + wanted.offset - piece.offset, wanted.size);
    start += piece.size;
  }
  fail(ErrorCode::Unsupported, "the trace lacks the {} at the address {:#x} that {} was built from",
       counted(wanted.size, "byte"), wanted.offset, reading_.session.model().nameOf(api::idOf(event.structure)));
}

}  // namespace vkscope::plugins::inspector::rays
