#include "plugins/summary/summary.h"

#include <strings.h>

#include <filesystem>

#include "plugins/sdk/contents.h"
#include "plugins/sdk/methods.h"
#include "protocol/parts/insights.h"
#include "protocol/parts/profiling.h"
#include "protocol/parts/summary.h"
#include "replay/image/picture.h"
#include "replay/model/memory.h"
#include "replay/model/overview.h"

namespace vkscope::plugins {
namespace {

protocol::Overview describeCounts(const model::Counts& counts) {
  return {.frames = counts.frames,
          .submits = counts.submits,
          .commandBuffers = counts.commandBuffers,
          .renderPasses = counts.renderPasses,
          .computePasses = counts.computePasses,
          .transferPasses = counts.transferPasses,
          .draws = counts.draws,
          .dispatches = counts.dispatches,
          .transfers = counts.transfers};
}

protocol::MemorySummary describeMemory(const model::MemoryTotals& totals) {
  const auto describe = [](const model::MemoryTotal& total) { return protocol::MemoryTotal{total.count, total.bytes}; };
  return {.buffers = describe(totals.buffers),
          .textures = describe(totals.textures),
          .attachments = describe(totals.attachments),
          .total = describe(totals.all),
          .unused = describe(totals.unused)};
}

protocol::Summary getSummary(Context& context, const protocol::GetSummaryParams& params) {
  Session& session = context.session(params.trace);
  const model::Model& model = session.model();
  protocol::Summary summary{.program = model.program(),
                            .scope = model.scope(),
                            .cutShort = model.cutShort(),
                            .notes = model.notes(),
                            .hidden = model.hidden(),
                            .overview = describeCounts(model.counts()),
                            .memory = describeMemory(session.state<model::MemoryAccount>().totals())};
  for (const model::CapturedDevice& device : model.devices()) summary.devices.push_back({device.name, device.driver});
  if (const std::optional<model::Preview> preview = model::findPreview(model))
    summary.preview = {.resource = model.nameOf(preview->resource->id),
                       .resourceId = model.idText(preview->resource->id),
                       .presented = preview->presented,
                       .image = describeLayout(preview->layout)};
  if (const auto profile = context.call<protocol::GetProfileStatus>({session.id()}).profile)
    summary.performance = {.gpuTimeNs = profile->gpuTimeNs.value_or(0),
                           .vertices = profile->vertices.value_or(0),
                           .device = profile->device,
                           .software = profile->software,
                           .missing = profile->missing};
  if (params.insights) summary.insights = context.call<protocol::ListInsights>({.trace = session.id()}).insights;
  return summary;
}

model::Preview previewOf(const Session& session) {
  const std::optional<model::Preview> preview = model::findPreview(session.model());
  if (!preview)
    fail(ErrorCode::Unsupported, "{} has no preview: it holds no image that the program presented or wrote",
         session.path());
  return *preview;
}

// A swapchain image is opaque, since a display ignores its alpha.
image::Picture pictureOf(const model::Model& model, const model::Preview& preview) {
  image::Picture picture =
      image::toPicture(preview.layout.format, preview.layout.extent, model.reader().content(preview.content));
  if (preview.resource->swapchain) image::makeOpaque(picture);
  return picture;
}

protocol::Picture getPreview(Session& session, const protocol::GetPreviewParams& params) {
  image::Picture picture =
      image::shrinkToFit(pictureOf(session.model(), previewOf(session)), params.maxWidth, params.maxHeight);
  const bool png = params.encoding == protocol::PictureEncoding::Png;
  return {.width = picture.width,
          .height = picture.height,
          .encoding = params.encoding,
          .data = {png ? image::encodePng(picture) : std::move(picture.rgba)}};
}

protocol::SavedFile savePreview(Session& session, const protocol::SavePreviewParams& params) {
  const model::Preview preview = previewOf(session);
  const std::string extension = std::filesystem::path(params.file).extension();
  const bool png = strcasecmp(extension.c_str(), ".png") == 0;
  if (!png && strcasecmp(extension.c_str(), ".bin") != 0)
    fail(ErrorCode::InvalidParams, "cannot tell the format of \"{}\": end its name with .png or .bin", params.file);
  refuseTraceItself(session, params.file);

  const model::Model& model = session.model();
  const Bytes contents = png ? image::encodePng(pictureOf(model, preview)) : model.reader().content(preview.content);
  writeWholeFile(params.file, contents);
  return {.file = params.file,
          .bytes = contents.size(),
          .resource = model.nameOf(preview.resource->id),
          .resourceId = model.idText(preview.resource->id),
          .image = describeLayout(preview.layout)};
}

}  // namespace

void addSummaryMethods(Methods& methods) {
  methods.add<protocol::GetSummary>(getSummary);
  methods.add<protocol::GetPreview>(getPreview);
  methods.add<protocol::SavePreview>(savePreview);
}

}  // namespace vkscope::plugins
