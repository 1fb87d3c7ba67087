#include "plugins/inspector/buffers/subject.h"

#include <set>

#include "plugins/inspector/buffers/sources.h"
#include "plugins/inspector/buffers/tensor.h"
#include "plugins/sdk/accesses.h"
#include "plugins/sdk/contents.h"
#include "plugins/sdk/pipelines.h"
#include "plugins/sdk/resource_names.h"
#include "replay/base/units.h"
#include "replay/engine/buffer_read.h"
#include "replay/engine/task.h"
#include "replay/model/new_memory.h"

namespace vkscope::plugins::buffers {
namespace {

// A gap this small costs less to read than to leave out.
constexpr uint64_t kLargestGap = 48;

void append(std::vector<state::Range>& parts, state::Range part) {
  state::Range* last = parts.empty() ? nullptr : &parts.back();
  if (!last || part.offset < last->offset || part.offset > last->offset + last->size + kLargestGap) {
    parts.push_back(part);
  } else if (part.offset + part.size > last->offset + last->size) {
    last->size = part.offset + part.size - last->offset;
  }
}

std::vector<state::Range> partsOf(const Grid& grid, const Block& block) {
  // Cells are taken in the order of memory, so that most of them join the part before.
  const Tensor& tensor = grid.tensor;
  const bool byColumn = tensor.columnAxis && tensor.strides[*tensor.columnAxis] > tensor.strides[tensor.rowAxis];
  std::vector<state::Range> found;
  for (uint64_t outer = 0; outer < (byColumn ? block.columns : block.rows); ++outer)
    for (uint64_t inner = 0; inner < (byColumn ? block.rows : block.columns); ++inner)
      if (const auto cell =
              grid.cellAt(block.row + (byColumn ? inner : outer), block.column + (byColumn ? outer : inner)))
        append(found, {cell->offset, cell->size()});
  std::ranges::sort(found, {}, &state::Range::offset);
  std::vector<state::Range> parts;
  for (const state::Range& each : found) append(parts, each);
  return parts;
}

state::Range rangeOf(const protocol::BufferView& view, const protocol::BufferLayout& source, uint64_t size,
                     const std::string& name) {
  const uint64_t offset = view.byteOffset.value_or(source.byteOffset);
  if (offset >= size)
    fail(ErrorCode::InvalidParams, "offset {} is past the end of {}, which has {} bytes", grouped(offset), name,
         grouped(size));
  if (view.byteSize > size - offset)
    fail(ErrorCode::InvalidParams, "{} bytes from offset {} run past the end of {}, which has {}",
         grouped(*view.byteSize), grouped(offset), name, grouped(size));
  const uint64_t end = source.byteOffset + source.byteSize;
  return {offset, view.byteSize.value_or((offset >= source.byteOffset && offset < end ? end : size) - offset)};
}

// The type that all of a table's numbers have.
std::string dtypeOf(const Grid& grid, const std::string& title) {
  std::set<std::optional<spirv::Scalar>> scalars;
  for (const RecordField& field : grid.fields)
    for (const Cell& cell : field.cells) scalars.insert(cell.format ? std::nullopt : std::optional(cell.scalar));
  const std::optional<spirv::Scalar> only = scalars.size() == 1 ? *scalars.begin() : std::nullopt;
  if (!only || only == spirv::Scalar::Bool)
    fail(ErrorCode::InvalidParams, "{} is not made of one kind of plain number, so choose the tensor's type", title);
  return std::string(spirv::nameOf(*only));
}

}  // namespace

Subject::Subject(Session& session, const std::string& resource, const std::optional<std::string>& at)
    : session(session) {
  if (at) {
    const Place place = findPlace(session, *at);
    if (place.pipeline) fail(ErrorCode::InvalidParams, "{} is no moment of the trace; choose a command", *at);
    if (place.node != model::kRoot) this->at = place.node;
  }
  buffer = resourceNamed(session.model(), resource, this->at).resource;
  if (!buffer->buffer) fail(ErrorCode::InvalidParams, "\"{}\" is an image, not a buffer", resource);
}

void Subject::choose(const protocol::BufferView& view) {
  const bool isTensor = view.dtype || view.shape || view.strides;
  if (isTensor && view.layout) fail(ErrorCode::InvalidParams, "give a layout or a tensor's dtype and shape, not both");
  if (view.packing && !view.layout) fail(ErrorCode::InvalidParams, "a packing is for a layout, and none is given");
  Source source{{.byteSize = buffer->buffer->size}};
  if (view.source) {
    source = sourceNamed(session, *buffer, *view.source, at);
  } else if (!view.dtype && !view.layout) {
    const auto found = sourcesNear(session, *buffer, at);
    if (!found->sources.empty()) source = found->sources.front();
    chosen = found->sources.empty() ? "32-bit words" : source.described.title;
  }
  const state::Range range = rangeOf(view, source.described, buffer->buffer->size, session.model().nameOf(buffer->id));
  if (isTensor && (view.dtype || source.described.source.empty())) {
    grid = gridOfTensor(range, view);
  } else if (view.layout) {
    grid = gridOfLayout(range, layOut(*view.layout, view.packing), view.member);
  } else if (source.layout.types) {
    grid = gridOfLayout(range, source.layout, view.member);
    typesName = source.typesName;
  } else if (!source.fields.empty()) {
    grid = Grid::ofRecords(range, std::move(source.fields), source.stride);
  } else {
    grid = gridOfLayout(range, layOut("uint word", std::nullopt), std::nullopt);
  }
  if (isTensor && grid.kind != Grid::Kind::Tensor) {
    protocol::BufferView typed = view;
    typed.dtype = dtypeOf(grid, source.described.title);
    grid = gridOfTensor(range, typed);
  }
}

state::RangeSet Subject::undefinedIn(state::Range range) const {
  state::RangeSet undefined;
  const auto& all = possibleAccesses(session).resources();
  const auto usage = all.find(buffer->id);
  // What is written through another resource is not among this one's accesses.
  if (usage == all.end() || usage->second.aliased) return undefined;
  const model::NodeIndex last = at ? session.model().tree().lastOf(*at) : UINT32_MAX;
  const auto& account = session.state<model::MemoryAccount>();
  const bool isNew = model::isInNewMemory(session.model(), account, *buffer) &&
                     std::ranges::none_of(account.findAllocation(buffer->memory)->overlaps, [&](state::Range shared) {
                       return state::intersection(shared, {buffer->offset, buffer->bytes}).size > 0;
                     });
  undefined.add(range);
  for (const model::PlacedAccess& each : usage->second.accesses) {
    // Before its first use, a buffer is shown as it was then.
    const bool isFirst = each.position <= usage->second.reached && each.how.stages == VK_PIPELINE_STAGE_2_HOST_BIT;
    if (undefined.empty() || (each.position.node > last && !isFirst)) break;
    if (each.writes() && !(isNew && each.how.use == state::Use::Restore))
      undefined.erase(state::intersection(each.bytes, range));
  }
  return undefined;
}

BlockContents::BlockContents(const Subject& subject, const Block& block, const Monitor& monitor)
    : parts_(partsOf(subject.grid, block)) {
  const engine::PlanResult ran = subject.session.worker()->run(
      engine::planOf(engine::BufferReadTask{subject.buffer->id, subject.at, parts_}), monitor);
  bytes_ = engine::resultOf<engine::BufferReadTask>(ran);
  warnings = allWarnings(subject.session.model(), ran.warnings);
  passesRun = ran.passesRun;
  uint64_t start = 0;
  for (const state::Range& each : parts_) starts_.push_back(std::exchange(start, start + each.size));
  if (!parts_.empty())
    undefined_ = subject.undefinedIn({parts_[0].offset, state::endOf(parts_.back()) - parts_[0].offset});
}

std::optional<spirv::Number> BlockContents::valueOf(const Cell& cell) {
  if (!undefined_.empty() && !undefined_.inside({cell.offset, cell.size()}).empty()) return std::nullopt;
  if (cell.offset - parts_[last_].offset >= parts_[last_].size)
    last_ = std::ranges::upper_bound(parts_, cell.offset, {}, &state::Range::offset) - parts_.begin() - 1;
  return cell.decode(&bytes_[starts_[last_] + cell.offset - parts_[last_].offset]);
}

}  // namespace vkscope::plugins::buffers
