// The methods that show a buffer as a table.
#include "plugins/inspector/buffers/search.h"
#include "plugins/inspector/buffers/sources.h"
#include "plugins/inspector/buffers/subject.h"
#include "plugins/inspector/inspector.h"
#include "plugins/sdk/exact_number.h"
#include "plugins/sdk/methods.h"

namespace vkscope::plugins::buffers {
namespace {

protocol::BufferLayouts listLayouts(Session& session, const protocol::ListBufferLayoutsParams& params) {
  const Subject subject(session, params.resource, params.at);
  const auto found = sourcesNear(session, *subject.buffer, subject.at);
  protocol::BufferLayouts list{.bytes = subject.buffer->buffer->size};
  for (const Source& each : found->sources) list.layouts.push_back(each.described);
  if (!list.layouts.empty()) list.node = session.model().tree().path(found->node);
  return list;
}

protocol::BufferColumn describeColumn(const Grid& grid, uint64_t column) {
  if (grid.kind == Grid::Kind::Records) {
    const auto [field, cell] = grid.places[column];
    return {grid.fields[field].name + grid.fields[field].parts[cell], grid.fields[field].type};
  }
  protocol::BufferColumn described{text("{}", column)};
  if (grid.kind == Grid::Kind::Tensor) described.type = spirv::nameOf(grid.tensor.scalar);
  return described;
}

class RowWriter {
 public:
  RowWriter(const Subject& subject, BlockContents& contents)
      : subject_(subject), model_(subject.session.model()), contents_(contents), addresses_(model_.addressChanges()) {}

  protocol::BufferRow describe(uint64_t row, const Block& block) {
    const Grid& grid = subject_.grid;
    protocol::BufferRow described{.byteOffset = grid.offsetOf(row)};
    if (grid.kind == Grid::Kind::Fields) {
      described.name = grid.fields[row].name;
      described.type = grid.fields[row].type;
    }
    for (uint64_t column = block.column; column < block.column + block.columns; ++column) {
      const std::optional<Cell> cell = grid.cellAt(row, column);
      const std::optional<spirv::Number> value = cell ? contents_.valueOf(*cell) : std::nullopt;
      described.offsets.push_back(cell ? cell->offset : 0);
      described.sizes.push_back(cell ? cell->size() : 0);
      if (!cell || !value) {
        described.texts.emplace_back(cell ? "undefined" : "");
        described.values.push_back(protocol::quote(described.texts.back()));
        continue;
      }
      described.texts.push_back(spirv::spell(cell->scalar, *value));
      described.values.push_back(std::visit([](auto number) { return exactNumber(number); }, *value));
      // Shaders often hold an address as a plain integer.
      if (cell->scalar == spirv::Scalar::Address || cell->scalar == spirv::Scalar::Uint64)
        addLink(described, column, *cell, std::get<uint64_t>(*value));
    }
    return described;
  }

 private:
  void addLink(protocol::BufferRow& row, uint64_t column, const Cell& cell, uint64_t address) {
    const model::Resource& buffer = *subject_.buffer;
    const model::NodeIndex lastAlive = (buffer.destroyed == model::kRoot ? model_.tree().size() : buffer.destroyed) - 1;
    const auto find = [&](model::NodeIndex node) { return addresses_.at(buffer.device, node).find(address); };
    const auto place = find(subject_.at ? model_.tree().lastOf(*subject_.at) : std::min(lastAlive, lastWork()));
    if (!place) return;
    if (!row.links) row.links.emplace();
    row.links->push_back({column, model_.nameOf(place->buffer), model_.idText(place->buffer), place->bytes.offset});
    if (cell.target) row.links->back().source = sourceOfTarget(subject_.typesName, *cell.target);
  }

  // After it, a program destroys the buffers that addresses lead to.
  model::NodeIndex lastWork() const {
    const auto last = std::find_if(model_.steps().rbegin(), model_.steps().rend(), std::mem_fn(&model::Step::isBatch));
    return last == model_.steps().rend() ? model::kRoot : last->node;
  }

  const Subject& subject_;
  const model::Model& model_;
  BlockContents& contents_;
  model::AddressCursor addresses_;
};

protocol::BufferPage getPage(Context& context, const protocol::GetBufferPageParams& params) {
  Subject subject(context.session(params.trace), params.resource, params.at);
  const Monitor& monitor = context.beginLongWork();
  subject.choose(params.view.value_or(protocol::BufferView{}));
  const Grid& grid = subject.grid;
  protocol::BufferPage page{.row = std::min(params.row, grid.shown),
                            .column = std::min(params.column, grid.columns),
                            .totalRows = grid.shown,
                            .totalColumns = grid.columns,
                            .byteOffset = grid.range.offset,
                            .byteSize = grid.range.size,
                            .members = grid.members,
                            .member = grid.member,
                            .shape = grid.tensor.shape};
  const Block block{grid.firstShown + page.row, std::min<uint64_t>(params.rows, grid.shown - page.row), page.column,
                    std::min<uint64_t>(params.columns, grid.columns - page.column)};
  BlockContents contents(subject, block, monitor);
  RowWriter writer(subject, contents);
  for (uint64_t i = 0; i < block.columns; ++i) page.columns.push_back(describeColumn(grid, block.column + i));
  for (uint64_t i = 0; i < block.rows; ++i) page.rows.push_back(writer.describe(block.row + i, block));
  page.passesRun = contents.passesRun;
  page.warnings = std::move(contents.warnings);
  return page;
}

}  // namespace
}  // namespace vkscope::plugins::buffers

void vkscope::plugins::inspector::addBufferMethods(Methods& methods) {
  methods.add<protocol::ListBufferLayouts>(buffers::listLayouts);
  methods.add<protocol::GetBufferPage>(buffers::getPage);
  methods.add<protocol::FindInBuffer>(buffers::findInBuffer);
}
