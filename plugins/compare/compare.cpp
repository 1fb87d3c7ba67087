#include "plugins/compare/compare.h"

#include <algorithm>

#include "plugins/compare/comparison.h"
#include "plugins/compare/sequence.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/pipelines.h"
#include "replay/model/enclosing.h"

namespace vkscope::plugins {
namespace compare {
namespace {

using Status = protocol::ComparedStatus;

// With more different values than this, the changes of one name are told as one.
constexpr size_t kMostValues = 3;

RowIndex checkedRow(const Comparison& comparison, std::optional<uint32_t> row) {
  if (row.value_or(0) >= comparison.rows.size())
    fail(ErrorCode::InvalidParams, "there is no row {}: take an id from compare/rows", row.value_or(0));
  return row.value_or(0);
}

protocol::ComparedRow describeRow(const Comparison& comparison, RowIndex index) {
  const Row& row = comparison.rows[index];
  return {.id = index,
          .index = row.index,
          .status = row.status(),
          .a = describeNode(*comparison.a, row.a),
          .b = describeNode(*comparison.b, row.b),
          .hasChildren = row.end > index + 1,
          .changesInside = row.changesInside};
}

// The two rows are one command in two frames, as with a value that is animated.
bool isRepeat(const Comparison& comparison, RowIndex first, RowIndex second) {
  const Row& x = comparison.rows[first];
  const Row& y = comparison.rows[second];
  return x.isPair() && y.isPair() && x.a->keys[Item::kShape] == y.a->keys[Item::kShape] &&
         model::frameAround(comparison.a->model.tree(), x.a->node) !=
             model::frameAround(comparison.a->model.tree(), y.a->node);
}

protocol::ComparedChanges listChanges(Context& context, const protocol::CompareChangesParams& params) {
  const Sides sides(context, params.trace, params.other);
  const Comparison& comparison = *sides.comparison;
  const RowIndex under = checkedRow(comparison, params.row);
  protocol::ComparedChanges list{
      .related = comparison.related, .likeness = comparison.likeness, .notes = comparison.notes};
  struct Part {
    const Change* change;
    std::vector<RowIndex> rows;
    bool varies = false;
  };
  const auto firstRow = [](const Part& part) { return part.rows[0]; };
  std::map<size_t, std::vector<Part>> families;
  for (const Change& change : comparison.changes) {
    const auto first = std::ranges::lower_bound(change.rows, under);
    const auto end = std::ranges::lower_bound(change.rows, comparison.rows[under].end);
    if (first != end) families[change.family].push_back({&change, {first, end}});
  }
  std::vector<Part> parts;
  for (auto& [family, each] : families) {
    std::ranges::stable_sort(each, {}, firstRow);
    const size_t first = parts.size();
    for (Part& part : each) {
      auto same = std::find_if(parts.begin() + ptrdiff_t(first), parts.end(), [&](const Part& earlier) {
        return each.size() > kMostValues || isRepeat(comparison, earlier.rows[0], part.rows[0]);
      });
      if (same == parts.end()) {
        parts.push_back(std::move(part));
      } else {
        same->rows.insert(same->rows.end(), part.rows.begin(), part.rows.end());
        same->varies = true;
      }
    }
  }
  std::ranges::stable_sort(parts, {}, firstRow);
  for (const Part& part : parts) {
    if (!onPage(params, list.total++)) continue;
    protocol::ComparedChange& what = list.changes.emplace_back(part.change->what);
    what.row = part.rows[0];
    what.nodeA = describeNode(*comparison.a, comparison.rows[what.row].a);
    what.nodeB = describeNode(*comparison.b, comparison.rows[what.row].b);
    what.commands = std::set(part.rows.begin(), part.rows.end()).size();
    what.varies = part.varies;
  }
  return list;
}

protocol::ComparedRows listRows(Context& context, const protocol::CompareRowsParams& params) {
  const Sides sides(context, params.trace, params.other);
  const Comparison& comparison = *sides.comparison;
  protocol::ComparedRows list;
  for (const RowIndex index : comparison.children(checkedRow(comparison, params.row))) {
    const Row& row = comparison.rows[index];
    if (params.onlyChanged && row.status() == Status::Same && !row.changesInside) continue;
    if (onPage(params, list.total++)) list.rows.push_back(describeRow(comparison, index));
  }
  return list;
}

// A node that is no row, such as a bind or a submit, stands for the next that is.
protocol::ComparedRows locate(Context& context, const protocol::CompareLocateParams& params) {
  if (params.side == protocol::ComparedSide::Difference) fail(ErrorCode::InvalidParams, "\"side\" must be a or b");
  const Sides sides(context, params.trace, params.other);
  const Comparison& comparison = *sides.comparison;
  const bool inA = params.side == protocol::ComparedSide::A;
  const model::NodeIndex node = findPlace(inA ? sides.a : sides.b, params.node).node;
  RowIndex found = 0;
  for (RowIndex row = 1; row < comparison.rows.size(); ++row) {
    const Item* item = inA ? comparison.rows[row].a : comparison.rows[row].b;
    if (!item) continue;
    found = row;
    if (item->node >= node) break;
  }
  protocol::ComparedRows list;
  for (; found != 0; found = comparison.rows[found].parent) list.rows.push_back(describeRow(comparison, found));
  std::ranges::reverse(list.rows);
  list.total = list.rows.size();
  return list;
}

struct Lines {
  explicit Lines(std::string_view whole) {
    while (!whole.empty()) {
      const size_t end = std::min(whole.find('\n'), whole.size());
      keys.push_back(hashOfText(texts.emplace_back(whole.substr(0, end))));
      whole.remove_prefix(std::min(end + 1, whole.size()));
    }
  }

  std::vector<std::string> texts;
  std::vector<uint64_t> keys;
};

std::string withoutIds(std::string_view line) {
  std::string rest;
  for (const char letter : line)
    if (letter != ' ' && (!rest.ends_with('%') || letter < '0' || letter > '9')) rest += letter;
  return rest;
}

void addLines(const std::string& file, const Lines& a, const Lines& b, const protocol::CompareShaderParams& params,
              protocol::ComparedShader& diff) {
  Pairs all;
  std::vector<size_t> changed;
  forEachAligned(pairEqual(a.keys, b.keys), a.keys.size(), b.keys.size(), [&](size_t x, size_t y) {
    if (x == kAbsent || y == kAbsent) changed.push_back(all.size());
    all.emplace_back(x, y);
  });
  for (size_t i = 0; i < all.size(); ++i) {
    const auto near = std::ranges::lower_bound(changed, i - std::min<size_t>(i, params.context));
    if (near == changed.end() || (*near > i && *near - i > params.context)) continue;
    const auto [x, y] = all[i];
    protocol::ComparedLine line{.status = Status::Same, .file = file, .text = x == kAbsent ? b.texts[y] : a.texts[x]};
    if (x != kAbsent) line.a = uint32_t(x + 1);
    if (y != kAbsent) line.b = uint32_t(y + 1);
    if (!line.a || !line.b) {
      line.status = line.a ? Status::Removed : Status::Added;
      ++(line.a ? diff.removed : diff.added);
    }
    if (onPage(params, diff.total++)) diff.lines.push_back(std::move(line));
  }
}

protocol::ComparedShader compareShader(Context& context, const protocol::CompareShaderParams& params) {
  const std::string traceA = context.session(params.trace).id();
  const std::string traceB = params.other.value_or(traceA);
  const auto codeOf = [&](bool ofA, protocol::CodeForm form, const std::optional<std::string>& file = {}) {
    return context.call<protocol::GetShaderCode>(
        {.trace = ofA ? traceA : traceB, .shader = ofA ? params.a : params.b, .form = form, .file = file});
  };
  protocol::ComparedShader diff{.form = protocol::CodeForm::Source};
  const protocol::ShaderCode a = codeOf(true, diff.form);
  const protocol::ShaderCode b = codeOf(false, diff.form);
  if (!a.unavailable && !b.unavailable) {
    // Builds in two folders name their files otherwise.
    std::array<std::vector<uint64_t>, 3> keysA;
    std::array<std::vector<uint64_t>, 3> keysB;
    for (const auto& [code, keys] : {std::pair(&a, &keysA), std::pair(&b, &keysB)}) {
      for (const std::string& file : code->files) {
        (*keys)[0].push_back(hashOfText(file));
        (*keys)[1].push_back(hashOfText(file.substr(file.rfind('/') + 1)));
        (*keys)[2].push_back(0);
      }
    }
    forEachAligned(pairByTiers(keysA, keysB), a.files.size(), b.files.size(), [&](size_t x, size_t y) {
      addLines(y == kAbsent ? a.files[x] : b.files[y],
               Lines(x == kAbsent ? "" : codeOf(true, diff.form, a.files[x]).text),
               Lines(y == kAbsent ? "" : codeOf(false, diff.form, b.files[y]).text), params, diff);
    });
  }
  if (diff.total) return diff;
  diff.form = protocol::CodeForm::Disassembly;
  const Lines inA(codeOf(true, diff.form).text);
  const Lines inB(codeOf(false, diff.form).text);
  // One new instruction gives all that follow other ids, so those count only if nothing else differs.
  Lines looseA = inA;
  Lines looseB = inB;
  for (Lines* lines : {&looseA, &looseB})
    for (size_t i = 0; i < lines->keys.size(); ++i) lines->keys[i] = hashOfText(withoutIds(lines->texts[i]));
  addLines("", looseA, looseB, params, diff);
  if (!diff.total) addLines("", inA, inB, params, diff);
  return diff;
}

// Adds to both descriptions what else the two were made with otherwise.
void addCreation(const model::Resource& a, const model::Resource& b, std::string& inA, std::string& inB) {
  const auto add = [&](const char* type, int64_t x, int64_t y) {
    if (x == y) return;
    inA += ", " + api::valueName(type, x);
    inB += ", " + api::valueName(type, y);
  };
  if (a.buffer && b.buffer) add("VkBufferUsageFlags", a.buffer->usage, b.buffer->usage);
  if (!a.image || !b.image || a.swapchain || b.swapchain) return;
  add("VkImageUsageFlags", a.image->usage, b.image->usage);
  add("VkImageCreateFlags", a.image->flags, b.image->flags);
  add("VkImageTiling", a.image->tiling, b.image->tiling);
}

protocol::ComparedResources listResources(Context& context, const protocol::CompareResourcesParams& params) {
  const Sides sides(context, params.trace, params.other);
  const Comparison& comparison = *sides.comparison;
  const model::Model& a = sides.a.model();
  const model::Model& b = sides.b.model();
  protocol::ComparedResources list;
  std::vector<protocol::ComparedResource> all;
  const auto add = [&](const model::Resource* inA, const model::Resource* inB) {
    protocol::ComparedResource row{.status = !inB ? Status::Removed : inA ? Status::Changed : Status::Added};
    row.name = inA ? a.nameOf(inA->id) : b.nameOf(inB->id);
    if (inA) std::tie(row.idA, row.a, row.bytesA) = std::tuple(a.idText(inA->id), describeShape(*inA), inA->bytes);
    if (inB) std::tie(row.idB, row.b, row.bytesB) = std::tuple(b.idText(inB->id), describeShape(*inB), inB->bytes);
    if (inA && inB && row.a && row.b) addCreation(*inA, *inB, *row.a, *row.b);
    // How many images of a swapchain a capture meets is chance.
    if (comparison.related && row.a != row.b && ((inA && inB) || !(inA ? inA : inB)->swapchain)) all.push_back(row);
  };
  for (const model::Resource& each : a.resources()) {
    if (!each.used) continue;
    list.bytesA += each.swapchain ? 0 : each.bytes;
    const auto partner = comparison.partnersInB.find(each.id);
    add(&each, partner == comparison.partnersInB.end() ? nullptr : b.findResource(partner->second));
  }
  for (const model::Resource& each : b.resources()) {
    if (!each.used) continue;
    list.bytesB += each.swapchain ? 0 : each.bytes;
    if (!comparison.partnersInA.contains(each.id)) add(nullptr, &each);
  }
  std::ranges::stable_sort(all, std::greater(), [](const protocol::ComparedResource& each) {
    return std::max(each.bytesA, each.bytesB) - std::min(each.bytesA, each.bytesB);
  });
  for (protocol::ComparedResource& each : all)
    if (onPage(params, list.total++)) list.resources.push_back(std::move(each));
  return list;
}

}  // namespace
}  // namespace compare

void addCompareMethods(Methods& methods) {
  methods.add<protocol::CompareChanges>(compare::listChanges);
  methods.add<protocol::CompareRows>(compare::listRows);
  methods.add<protocol::CompareLocate>(compare::locate);
  methods.add<protocol::CompareShader>(compare::compareShader);
  methods.add<protocol::CompareResources>(compare::listResources);
  methods.add<protocol::CompareOutput>(compare::compareOutput);
  methods.add<protocol::ComparePicture>(compare::comparePicture);
  methods.add<protocol::CompareTimes>(compare::compareTimes);
}

}  // namespace vkscope::plugins
