#include <algorithm>

#include "plugins/insights/bandwidth/image_history.h"
#include "plugins/insights/bandwidth/render_passes.h"
#include "replay/api/structures.h"

namespace vkscope::plugins::insights {
namespace {

constexpr VkAttachmentLoadOp kClear = VK_ATTACHMENT_LOAD_OP_CLEAR;

// With no store, the cleared texels would never reach memory. A read-only layout forbids the load op.
bool canClearOnLoad(const state::Attachment& attachment) {
  return attachment.written && !attachment.resolved && attachment.storeOp != VK_ATTACHMENT_STORE_OP_NONE;
}

struct ImageClear {
  VkClearValue value{};
  std::span<const VkImageSubresourceRange> ranges;
};

std::optional<ImageClear> imageClearOf(const api::Record& command) {
  if (const auto* clear = command.get<api::CmdClearColorImage>(); clear && clear->pColor)
    return ImageClear{{.color = *clear->pColor}, api::items(clear->pRanges, clear->rangeCount)};
  if (const auto* clear = command.get<api::CmdClearDepthStencilImage>())
    return ImageClear{{.depthStencil = *clear->pDepthStencil}, api::items(clear->pRanges, clear->rangeCount)};
  return std::nullopt;
}

// The command that clears the whole attachment, in the same frame, with nothing between; else kRoot.
NodeIndex clearBefore(const Analysis& analysis, const PassInstance& pass, const state::Attachment& attachment) {
  const model::Tree& tree = analysis.model().tree();
  if (!attachment.covered || !canClearOnLoad(attachment) || attachment.initialLayout == VK_IMAGE_LAYOUT_UNDEFINED ||
      !isPrivateImage(analysis, attachment.image))
    return kRoot;
  const ImagePart part{attachment.image, attachment.range};
  const model::PlacedAccess* last = accessBefore(analysis, part, pass.begin);
  const bool fits = last && last->how.use == state::Use::Clear && imageClearOf(tree[last->position.node].call) &&
                    coversPart(analysis.model(), *last, part) &&
                    frameAround(tree, last->position.node) == frameAround(tree, pass.node);
  return fits ? last->position.node : kRoot;
}

struct ClearedLoad {
  const PassInstance* pass;
  uint32_t index;

  const state::Attachment& attachment() const { return pass->attachments[index]; }
};

// The command can go only if load ops take over all that it clears.
void reportImageClear(const Model& model, NodeIndex node, const ImageClear& clear,
                      const std::vector<ClearedLoad>& loads, Findings& findings) {
  const Id image = loads[0].attachment().image;
  const state::Subresources subresources(*model.image(image));
  std::set<size_t> left;
  for (const VkImageSubresourceRange& range : clear.ranges)
    for (const size_t index : subresources.indicesOf(range)) left.insert(index);

  Finding finding{.node = node, .resource = image, .estimated = true, .fix = {engine::Skip{node}}};
  for (const ClearedLoad& load : loads) {
    for (const size_t index : subresources.indicesOf(load.attachment().range)) left.erase(index);
    // The command's write, and the load.
    finding.savedBytes += 2 * bytesOf(model, *load.pass, load.attachment());
    finding.fix.emplace_back(engine::SetLoadOp{load.pass->node, load.index, kClear, clear.value});
    if (finding.relatedNodes.empty() || finding.relatedNodes.back() != load.pass->node)
      finding.relatedNodes.push_back(load.pass->node);
  }
  finding.message =
      text("A command clears {}, and its next use is a render pass that loads it.", mention(model, image));
  if (left.empty()) findings.add(std::move(finding));
}

void checkImageClears(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  const auto& passes = analysis.derived<RenderPasses>();
  std::map<NodeIndex, std::vector<ClearedLoad>> byClear;
  std::vector<bool> needed(passes.siteSizes().size());
  for (const PassInstance& pass : passes.all()) {
    for (uint32_t index = 0; index < pass.attachments.size(); ++index) {
      const state::Attachment& attachment = pass.attachments[index];
      if (attachment.loadOp != VK_ATTACHMENT_LOAD_OP_LOAD) continue;
      // The command encodes its value in the image's format, and a load op in the view's.
      const bool sameFormat = pass.formats[index] == model.image(attachment.image)->format;
      const NodeIndex clear = sameFormat ? clearBefore(analysis, pass, attachment) : kRoot;
      if (clear == kRoot) {
        needed[pass.sites[index]] = true;
      } else {
        byClear[clear].push_back({&pass, index});
      }
    }
  }
  for (const auto& [node, loads] : byClear) {
    // One that gives an image its first contents is no waste if later frames load what earlier ones drew.
    const auto keepsHistory = [&, clear = node](const ClearedLoad& load) {
      const uint32_t site = load.pass->sites[load.index];
      return needed[site] || (passes.siteSizes()[site] == 1 && isFirstUse(analysis, load.attachment().image, clear));
    };
    const std::optional<ImageClear> clear = imageClearOf(model.tree()[node].call);
    if (clear && std::ranges::none_of(loads, keepsHistory)) reportImageClear(model, node, *clear, loads, findings);
  }
}

bool fillsArea(const PassInstance& pass, const VkClearRect& clear) {
  const VkRect2D& rect = clear.rect;
  // With multiview, one layer stands for every view.
  const uint32_t layers = pass.subpasses[0].viewMask ? 1 : pass.layers;
  return rect.offset.x == pass.area.offset.x && rect.offset.y == pass.area.offset.y &&
         rect.extent.width == pass.area.extent.width && rect.extent.height == pass.area.extent.height &&
         clear.baseArrayLayer == 0 && clear.layerCount >= layers;
}

// Nothing unless load ops can do all that the command does.
std::optional<Finding> findingOf(const Model& model, const PassInstance& pass, NodeIndex node,
                                 std::set<uint32_t>& cleared) {
  const auto* command = model.tree()[node].call.get<api::CmdClearAttachments>();
  if (!command || std::ranges::none_of(api::items(command->pRects, command->rectCount),
                                       [&](const VkClearRect& rect) { return fillsArea(pass, rect); }))
    return std::nullopt;

  Finding finding{.node = node, .relatedNodes = {pass.node}, .estimated = true, .fix = {engine::Skip{node}}};
  const state::Subpass& subpass = pass.subpasses[0];
  std::vector<uint32_t> indices;
  for (const VkClearAttachment& clear : api::items(command->pAttachments, command->attachmentCount)) {
    std::vector<state::Subpass::Slot> slots;
    if ((clear.aspectMask & VK_IMAGE_ASPECT_COLOR_BIT) && clear.colorAttachment < subpass.colors.size())
      slots.push_back(subpass.colors[clear.colorAttachment]);
    if (clear.aspectMask & VK_IMAGE_ASPECT_DEPTH_BIT) slots.push_back(subpass.depth);
    if (clear.aspectMask & VK_IMAGE_ASPECT_STENCIL_BIT) slots.push_back(subpass.stencil);
    for (const state::Subpass::Slot& slot : slots) {
      if (!slot) continue;
      const auto index = static_cast<uint32_t>(*slot);
      const state::Attachment& attachment = pass.attachments[index];
      if (!canClearOnLoad(attachment) || !cleared.insert(index).second) return std::nullopt;
      indices.push_back(index);
      if (attachment.loadOp == VK_ATTACHMENT_LOAD_OP_LOAD) finding.savedBytes += bytesOf(model, pass, attachment);
      finding.fix.emplace_back(engine::SetLoadOp{pass.node, index, kClear, clear.clearValue});
    }
  }
  if (indices.empty()) return std::nullopt;

  std::string words;
  for (const AttachmentGroup& group : groupsOf(model, pass, indices)) {
    words += (words.empty() ? "" : " and ") + group.words;
    if (finding.resource) finding.relatedResources.push_back(group.image);
    if (!finding.resource) finding.resource = group.image;
  }
  finding.message =
      text("{} begins with a command that clears {} over the whole render area.", thePass(model, pass.node), words);
  // With no load to save, many drivers make a load op of it themselves.
  if (!finding.savedBytes) finding.severity = Severity::Note;
  return finding;
}

// A predicate can leave out the command, but not a load op.
std::set<NodeIndex> predicatedNodes(const Analysis& analysis) {
  std::set<NodeIndex> nodes;
  const model::Tree& tree = analysis.model().tree();
  bool predicated = false;
  for (NodeIndex node = kRoot; node < tree.size(); ++node) {
    if (!tree[node].isLeaf()) continue;
    const api::CallId call = tree[node].call.call;
    if (call == api::CallId::CmdBeginConditionalRenderingEXT) predicated = true;
    if (call == api::CallId::CmdEndConditionalRenderingEXT) predicated = false;
    if (predicated && call == api::CallId::CmdClearAttachments) nodes.insert(node);
  }
  return nodes;
}

void checkAttachmentClears(const Analysis& analysis, Findings& findings) {
  const std::set<NodeIndex> predicated = predicatedNodes(analysis);
  for (const PassInstance& pass : analysis.derived<RenderPasses>().all()) {
    std::set<uint32_t> cleared;
    for (const NodeIndex node : pass.opening) {
      std::optional<Finding> finding = findingOf(analysis.model(), pass, node, cleared);
      if (!finding || predicated.contains(node)) break;
      findings.add(std::move(*finding));
    }
  }
}

void checkClearCouldBeLoadOp(const Analysis& analysis, Findings& findings) {
  checkImageClears(analysis, findings);
  checkAttachmentClears(analysis, findings);
}

}  // namespace

extern const Rule kClearCouldBeLoadOp{
    .id = "clear-could-be-load-op",
    .category = Category::Bandwidth,
    .problem =
        "A command clears an image that a render pass then loads, or clears the whole render area before a pass's "
        "first draw.",
    .advice = "Remove the command, and use VK_ATTACHMENT_LOAD_OP_CLEAR with its value.",
    .proof = "The command is left out, and the load op clears to its value.",
    .check = checkClearCouldBeLoadOp,
};

}  // namespace vkscope::plugins::insights
