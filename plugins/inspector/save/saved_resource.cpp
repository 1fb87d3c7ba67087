#include "plugins/inspector/save/saved_resource.h"

#include "plugins/sdk/contents.h"
#include "plugins/sdk/resource_names.h"
#include "replay/engine/task.h"
#include "replay/engine/texel_tasks.h"

namespace vkscope::plugins {
namespace {

constexpr uint32_t kBandTexels = 1U << 20;

engine::Edit skipOf(const model::Tree& tree, const std::string& path) {
  const model::NodeIndex node = tree.find(path);
  if (node == model::kRoot) fail(ErrorCode::InvalidParams, "the path of a node to skip is empty");
  if (tree[node].kind == model::NodeKind::Call)
    fail(ErrorCode::InvalidParams, "{} ({}) cannot be skipped: name a draw, a dispatch, a transfer or what holds them",
         tree.path(node), tree.label(node));
  return engine::Skip{node};
}

}  // namespace

SavedResource::SavedResource(Context& context, const protocol::SaveResourceParams& params)
    : context_(context),
      session_(context.session(params.trace)),
      params_(params),
      at_(inspector::findMoment(session_, params.at)),
      named_(resourceNamed(session_.model(), params.resource, at_)),
      part_(inspector::choosePart(session_.model(), named_, params.mip, params.layer, params.aspect)) {
  inspector::checkSliceAndSample(session_.model(), named_, params.slice, params.sample);
  if (params.slice) part_.layout.extent.depth = 1;
}

Saving SavedResource::read() const {
  const model::Model& model = session_.model();
  engine::Plan plan{.stop = at_,
                    .readBacks = {{resource().id, named_.subresource, params_.sample}},
                    .everything = params_.everything};
  if (part_.ycbcr) {
    plan.readBacks.clear();
    for (const VkImageSubresource& plane : image::planesOf(resource().image->format, named_.subresource))
      plan.readBacks.push_back({resource().id, plane});
  }
  if (params_.skip)
    for (const std::string& path : *params_.skip) plan.edits.push_back(skipOf(model.tree(), path));
  engine::PlanResult result = session_.worker()->run(plan, context_.beginLongWork());
  if (part_.ycbcr) {
    const VkExtent2D extent{part_.layout.extent.width, part_.layout.extent.height};
    result.contents.at(0) =
        image::toRgb(*api::findFormat(resource().image->format), *part_.ycbcr, extent, result.contents, {{}, extent});
  }
  result.warnings.insert(result.warnings.end(), part_.warnings.begin(), part_.warnings.end());

  Saving saving{std::move(result.contents.at(0)),
                {.resource = model.nameOf(resource().id),
                 .resourceId = model.idText(resource().id),
                 .subresource = describePart(resource(), named_.subresource),
                 .warnings = allWarnings(model, result.warnings),
                 .passesRun = result.passesRun}};
  if (resource().image) saving.saved.image = describeLayout(part_.layout);
  const auto mention = [&](const std::string& words) {
    std::optional<std::string>& part = saving.saved.subresource;
    part = part ? text("{}, {}", *part, words) : words;
  };
  if (part_.ycbcr) {
    VkImageSubresource whole = named_.subresource;
    whole.aspectMask = api::aspectsOf(resource().image->format);
    saving.saved.subresource = describePart(resource(), whole);
    mention(inspector::kRgbAspect);
  }
  if (params_.slice) {
    const uint64_t size = api::packedSize(format(), part_.layout.extent);
    const ByteSpan slice = ByteSpan(saving.contents).subspan(*params_.slice / format().blockExtent.depth * size, size);
    saving.contents = Bytes(slice.begin(), slice.end());
    mention(text("slice {}", *params_.slice));
  }
  if (params_.sample) mention(text("sample {}", *params_.sample));
  return saving;
}

void SavedResource::forEachBand(ByteSpan texels,
                                const std::function<void(uint64_t, const image::Values&)>& visit) const {
  const auto [width, height, depth] = part_.layout.extent;
  const Monitor& monitor = context_.beginLongWork();
  const auto rowsEach = uint32_t(alignUp(std::max(kBandTexels / width, 1U), format().blockExtent.height));
  const auto decode = [&](VkExtent2D extent, ByteSpan blocks) {
    if (!format().compressed) return image::valuesOf(part_.layout.format, extent, blocks);
    const engine::DecodeTask task{resource().device, part_.layout.format, extent, {blocks.begin(), blocks.end()}};
    return image::Values{extent.width, extent.height, image::channelsOf(format()).size(),
                         engine::runTask(*session_.worker(), task, monitor)};
  };
  for (uint64_t z = 0; z < depth; ++z) {
    for (uint32_t top = 0; top < height; top += rowsEach) {
      if (monitor.cancelled()) fail(ErrorCode::Cancelled, "cancelled");
      const uint32_t rows = std::min(rowsEach, height - top);
      const uint64_t size = api::packedSize(format(), {width, rows, 1});
      visit(z * height + top, decode({width, rows}, texels.first(size)));
      texels = texels.subspan(size);
    }
  }
}

}  // namespace vkscope::plugins
