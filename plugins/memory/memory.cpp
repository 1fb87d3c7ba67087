#include "plugins/memory/memory.h"

#include "plugins/memory/allocations.h"
#include "plugins/memory/selection.h"
#include "plugins/sdk/csv.h"
#include "plugins/sdk/methods.h"

namespace vkscope::plugins {
namespace {

using Item = Inventory::Item;

template <class Params>
Items sorted(const Inventory& inventory, const Params& params) {
  Items items = keep(inventory, Wanted::by(params));
  sort(items, params.sortBy, params.descending);
  return items;
}

protocol::MemoryResourceList listResources(Session& session, const protocol::ListMemoryResourcesParams& params) {
  const Inventory& inventory = inventoryOf(session);
  Items items = sorted(inventory, params);
  protocol::MemoryResourceList list{.kept = totalOf(items)};
  if (params.groupBy) list.groups = group(inventory, items, *params.groupBy);
  for (const Item* item : items)
    if (onPage(params, list.total++)) list.resources.push_back(item->row);
  return list;
}

protocol::MemoryTotals getTotals(Session& session, const protocol::GetMemoryTotalsParams& params) {
  const model::Model& model = session.model();
  const auto& account = session.state<model::MemoryAccount>();
  const model::MemoryTotal all = account.totals().all;
  protocol::MemoryTotals totals{.resources = {all.count, all.bytes}, .peakAllocatedBytes = account.peakAllocated()};
  for (const auto& [id, allocation] : account.allocations()) {
    totals.allocations = {totals.allocations.count + 1, totals.allocations.bytes + allocation.bytes};
    totals.gapBytes += sumOf(allocation.gaps);
    totals.overlapBytes += sumOf(allocation.overlaps);
  }

  std::vector<const model::Resident*> largest;
  for (const model::Resident& resident : account.residents()) largest.push_back(&resident);
  std::ranges::stable_sort(largest, std::greater(), &model::Resident::countedBytes);
  const auto filled = [&](protocol::MemoryShare share) {
    for (const model::Resident* resident : largest) {
      const model::Resource& resource = *resident->resource;
      if ((share.type && share.type != describe(resource.type)) || (share.used && share.used != resource.used) ||
          (share.memoryKind && share.memoryKind != describe(resident->kind)))
        continue;
      ++share.count;
      share.bytes += resident->countedBytes;
      if (resident->countedBytes && share.segments.size() < params.segments)
        share.segments.push_back({model.idText(resource.id), model.nameOf(resource.id), resident->countedBytes});
    }
    return share;
  };

  using Type = protocol::ResourceType;
  using Kind = protocol::MemoryKind;
  for (const Type type : {Type::Buffer, Type::Texture, Type::Attachment})
    totals.byType.push_back(filled({.label = labelOf(type), .type = type}));
  for (const Kind kind : {Kind::DeviceLocal, Kind::HostVisible, Kind::Transient, Kind::Swapchain, Kind::Other}) {
    protocol::MemoryShare share = filled({.label = labelOf(kind), .memoryKind = kind});
    if (share.count || kind <= Kind::Transient) totals.byMemoryKind.push_back(std::move(share));
  }
  totals.byUse = {filled({.label = "Used", .used = true}), filled({.label = "Unused", .used = false})};
  return totals;
}

protocol::MemoryTimeline getTimeline(Session& session, const protocol::GetMemoryTimelineParams& /*params*/) {
  const model::Lifetimes& lifetimes = inventoryOf(session).lifetimes;
  const model::Tree& tree = session.model().tree();
  protocol::MemoryTimeline timeline;
  for (const model::PassMemory& pass : lifetimes.passes)
    timeline.passes.push_back(
        {tree.path(pass.node), tree.label(pass.node), pass.frame, pass.existingBytes, pass.liveBytes});
  if (!lifetimes.passes.empty())
    timeline.peak = {.pass = static_cast<uint32_t>(lifetimes.peakPass),
                     .liveBytes = lifetimes.passes[lifetimes.peakPass].liveBytes,
                     .existingBytes = lifetimes.peakExistingBytes,
                     .savableBytes = lifetimes.savableBytes()};
  return timeline;
}

protocol::Retention describeRetention(model::Retention retention) {
  switch (retention) {
    case model::Retention::WithinFrame: return protocol::Retention::WithinFrame;
    case model::Retention::AcrossFrames: return protocol::Retention::AcrossFrames;
    case model::Retention::Host: return protocol::Retention::Host;
    case model::Retention::External: return protocol::Retention::External;
    case model::Retention::Untouched: break;
  }
  return protocol::Retention::Untouched;
}

protocol::MemoryLifetime describeLifetime(const Item& item) {
  const model::Lifetime& lifetime = *item.lifetime;
  protocol::MemoryLifetime described{.id = item.row.id,
                                     .name = item.row.name,
                                     .type = item.row.type,
                                     .bytes = item.row.bytes,
                                     .retention = describeRetention(lifetime.retention),
                                     .node = item.row.node};
  if (lifetime.exists) described.exists = {lifetime.exists->first, lifetime.exists->last};
  for (const model::PassSpan span : lifetime.live) described.live.push_back({span.first, span.last});
  for (const model::Lifetime::Use& use : lifetime.uses) {
    std::vector<protocol::PassSpan>& spans = use.writes ? described.writes : described.reads;
    if (spans.empty() || spans.back().last + 1 != use.pass) spans.push_back({use.pass, use.pass});
    spans.back().last = use.pass;
  }
  return described;
}

protocol::MemoryLifetimeList listLifetimes(Session& session, const protocol::ListMemoryLifetimesParams& params) {
  protocol::MemoryLifetimeList list;
  for (const Item* item : sorted(inventoryOf(session), params))
    if (onPage(params, list.total++)) list.lifetimes.push_back(describeLifetime(*item));
  return list;
}

void writeRow(CsvWriter& csv, const protocol::MemoryResource& row) {
  const auto flag = [](bool value) { return value ? "true" : "false"; };
  csv.text(row.id).text(row.name).text(nameOf(row.type)).number(row.bytes).text(flag(row.used));
  csv.text(nameOf(row.memoryKind));
  if (row.bindings.empty()) {
    csv.text("").text("");
  } else {
    csv.text(row.bindings[0].allocation).number(row.bindings[0].offset);
  }
  csv.text(flag(row.aliased)).text(flag(row.destroyed));
  if (row.image) {
    csv.text(row.image->format).number(row.image->width).number(row.image->height).number(row.image->depth);
  } else {
    csv.text("").text("").text("").text("");
  }
  std::string usage;
  for (const std::string& each : row.usage) usage += (usage.empty() ? "" : " ") + each;
  csv.number(row.mips).number(row.layers).number(row.samples).text(usage).text(nameOf(row.cpuAccess));
  csv.text(nameOf(row.lastUse)).number(row.framesSinceUse);
}

protocol::CsvText exportResources(Session& session, const protocol::ExportMemoryParams& params) {
  const Inventory& inventory = inventoryOf(session);
  Items items = sorted(inventory, params);
  std::vector<protocol::MemoryGroup> groups{{.count = items.size()}};
  if (params.groupBy) groups = group(inventory, items, *params.groupBy);
  CsvWriter csv;
  for (const char* heading : {"id",     "name",    "type",      "bytes",  "used",      "memoryKind", "allocation",
                              "offset", "aliased", "destroyed", "format", "width",     "height",     "depth",
                              "mips",   "layers",  "samples",   "usage",  "cpuAccess", "lastUse",    "framesSinceUse"})
    csv.text(heading);
  if (params.groupBy) csv.text("group").text("groupNode");
  csv.endRow();
  size_t next = 0;
  for (const protocol::MemoryGroup& each : groups) {
    for (const size_t end = next + each.count; next < end; ++next) {
      writeRow(csv, items[next]->row);
      if (params.groupBy) csv.text(each.label).text(each.node.value_or(""));
      csv.endRow();
    }
  }
  return {csv.contents()};
}

}  // namespace

void addMemoryMethods(Methods& methods) {
  methods.add<protocol::ListMemoryResources>(listResources);
  methods.add<protocol::GetMemoryTotals>(getTotals);
  methods.add<protocol::ListMemoryAllocations>(listAllocations);
  methods.add<protocol::GetMemoryTimeline>(getTimeline);
  methods.add<protocol::ListMemoryLifetimes>(listLifetimes);
  methods.add<protocol::ExportMemory>(exportResources);
}

}  // namespace vkscope::plugins
