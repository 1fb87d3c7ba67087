// Turns a described pass into commands, in each of the styles.
#include <list>

#include "tests/scenes/commands.h"

namespace vkscope::scenes {
namespace {

// The two generations of render pass structures differ, for our purpose, only in their `sType`.
struct Version1 {
  using Description = VkAttachmentDescription;
  using Reference = VkAttachmentReference;
  using Subpass = VkSubpassDescription;
  using Dependency = VkSubpassDependency;
  static constexpr VkStructureType kInfoType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO;
  static constexpr auto kCreate = vkCreateRenderPass;
};

struct Version2 {
  using Description = VkAttachmentDescription2;
  using Reference = VkAttachmentReference2;
  using Subpass = VkSubpassDescription2;
  using Dependency = VkSubpassDependency2;
  static constexpr VkStructureType kInfoType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2;
  static constexpr auto kCreate = vkCreateRenderPass2;
};

template <class Structure>
Structure typed(Structure structure, [[maybe_unused]] VkStructureType type) {
  if constexpr (requires { structure.sType; }) structure.sType = type;
  return structure;
}

}  // namespace

void Pass::recordInto(Commands& commands) const {
  std::vector<ImageUse> uses;
  uses.reserve(attachments_.size() + boundImages_.size());
  for (const Attachment& attachment : attachments_) uses.push_back({attachment.image, attachment.layout()});
  for (const Binding& binding : boundImages_)
    if (binding.image) uses.push_back({*binding.image, binding.layout});
  commands.barrier(uses);

  if (!name_.empty()) commands.beginLabel(name_);
  if (style_ == PassStyle::Dynamic)
    recordDynamic(commands);
  else
    recordSubpasses(commands);
  if (!name_.empty()) commands.endLabel();
}

void Pass::recordSteps(Commands& commands, const Section& section, const Target& target, VkRenderingFlags flags) const {
  const auto setViewport = [&](Commands& into) {
    const VkRect2D scissor = area();
    const VkViewport viewport{.width = static_cast<float>(scissor.extent.width),
                              .height = static_cast<float>(scissor.extent.height),
                              .maxDepth = 1};
    vkCmdSetViewport(into.commandBuffer(), 0, 1, &viewport);
    vkCmdSetScissor(into.commandBuffer(), 0, 1, &scissor);
  };
  if (!section.secondaries) {
    setViewport(commands);
    for (const Step& step : section.steps) step(commands, target);
    return;
  }

  const VkCommandBufferInheritanceRenderingInfo rendering{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
      .flags = flags,
      .colorAttachmentCount = countOf(target.colors),
      .pColorAttachmentFormats = target.colors.data(),
      .depthAttachmentFormat = target.depth,
      .stencilAttachmentFormat = target.stencil,
      .rasterizationSamples = target.samples};
  const VkCommandBufferInheritanceInfo inheritance{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                   .pNext = target.renderPass ? nullptr : &rendering,
                                                   .renderPass = target.renderPass,
                                                   .subpass = target.subpass};
  for (const Step& step : section.steps)
    commands.execute(inheritance, VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, [&](Commands& secondary) {
      setViewport(secondary);
      step(secondary, target);
    });
}

void Pass::recordDynamic(Commands& commands) const {
  const Section& first = sections_.front();
  const auto describe = [&](uint32_t index) {
    const Attachment& attachment = attachments_[index];
    VkRenderingAttachmentInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                   .imageView = attachment.image.view,
                                   .imageLayout = attachment.layout(),
                                   .loadOp = attachment.load,
                                   .storeOp = attachment.store,
                                   .clearValue = attachment.clear};
    if (first.resolves.contains(index)) {
      info.resolveMode = index == first.depth ? VK_RESOLVE_MODE_SAMPLE_ZERO_BIT : VK_RESOLVE_MODE_AVERAGE_BIT;
      info.resolveImageView = attachments_[first.resolves.at(index)].image.view;
      info.resolveImageLayout = attachment.layout();
    }
    return info;
  };
  std::vector<VkRenderingAttachmentInfo> colors;
  colors.reserve(first.colors.size());
  for (const uint32_t index : first.colors) colors.push_back(describe(index));
  const VkRenderingAttachmentInfo depth = first.depth ? describe(*first.depth) : VkRenderingAttachmentInfo{};
  const Target target = targetOf(first);

  for (const Section& section : sections_) {
    VkRenderingFlags flags = 0;
    if (&section != &first) flags |= VK_RENDERING_RESUMING_BIT;
    if (&section != &sections_.back()) flags |= VK_RENDERING_SUSPENDING_BIT;
    const VkRenderingInfo info{
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .flags = section.secondaries ? flags | VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT : flags,
        .renderArea = area(),
        .layerCount = 1,
        .colorAttachmentCount = countOf(colors),
        .pColorAttachments = colors.data(),
        .pDepthAttachment = target.depth ? &depth : nullptr,
        .pStencilAttachment = target.stencil ? &depth : nullptr};
    vkCmdBeginRendering(commands.commandBuffer(), &info);
    recordSteps(commands, section, target, flags);
    vkCmdEndRendering(commands.commandBuffer());
    if (flags & VK_RENDERING_SUSPENDING_BIT) commands.nextCommandBuffer();
  }
}

template <class Version>
VkRenderPass Pass::makeRenderPass() const {
  std::vector<typename Version::Description> descriptions;
  descriptions.reserve(attachments_.size());
  for (const Attachment& attachment : attachments_)
    descriptions.push_back(typed<typename Version::Description>({.format = attachment.image.format,
                                                                 .samples = attachment.image.samples,
                                                                 .loadOp = attachment.load,
                                                                 .storeOp = attachment.store,
                                                                 .stencilLoadOp = attachment.load,
                                                                 .stencilStoreOp = attachment.store,
                                                                 .initialLayout = attachment.layout(),
                                                                 .finalLayout = attachment.layout()},
                                                                VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2));

  std::list<std::vector<typename Version::Reference>> lists;
  const auto refer = [&](const std::vector<uint32_t>& indices, VkImageLayout layout) {
    auto& references = lists.emplace_back();
    for (const uint32_t index : indices) {
      auto& reference = references.emplace_back(typed<typename Version::Reference>(
          {.attachment = index, .layout = layout}, VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_2));
      if constexpr (requires { reference.aspectMask; })
        if (index != VK_ATTACHMENT_UNUSED) reference.aspectMask = attachments_[index].image.whole().aspectMask;
    }
    return references.data();
  };

  std::vector<typename Version::Subpass> subpasses;
  std::vector<typename Version::Dependency> dependencies;
  // Each subpass waits for the one before it; the first and the last are ordered with what is outside.
  const auto depend = [&](uint32_t from, uint32_t to) {
    const bool outside = from == VK_SUBPASS_EXTERNAL || to == VK_SUBPASS_EXTERNAL;
    dependencies.push_back(typed<typename Version::Dependency>(
        {.srcSubpass = from,
         .dstSubpass = to,
         .srcStageMask = VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
         .dstStageMask = VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
         .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
         .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
         .dependencyFlags = outside ? 0U : VkDependencyFlags{VK_DEPENDENCY_BY_REGION_BIT}},
        VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2));
  };
  for (const Section& section : sections_) {
    std::vector<uint32_t> resolves;
    resolves.reserve(section.colors.size());
    for (const uint32_t index : section.colors)
      resolves.push_back(section.resolves.contains(index) ? section.resolves.at(index) : VK_ATTACHMENT_UNUSED);
    depend(subpasses.empty() ? VK_SUBPASS_EXTERNAL : countOf(subpasses) - 1, countOf(subpasses));
    subpasses.push_back(typed<typename Version::Subpass>(
        {.inputAttachmentCount = countOf(section.inputs),
         .pInputAttachments = refer(section.inputs, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL),
         .colorAttachmentCount = countOf(section.colors),
         .pColorAttachments = refer(section.colors, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL),
         .pResolveAttachments =
             section.resolves.empty() ? nullptr : refer(resolves, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL),
         .pDepthStencilAttachment =
             section.depth ? refer({*section.depth}, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL) : nullptr},
        VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2));
  }
  depend(countOf(subpasses) - 1, VK_SUBPASS_EXTERNAL);

  return device_.create(Version::kCreate, vkDestroyRenderPass,
                        {.sType = Version::kInfoType,
                         .attachmentCount = countOf(descriptions),
                         .pAttachments = descriptions.data(),
                         .subpassCount = countOf(subpasses),
                         .pSubpasses = subpasses.data(),
                         .dependencyCount = countOf(dependencies),
                         .pDependencies = dependencies.data()});
}

VkFramebuffer Pass::makeFramebuffer(VkRenderPass renderPass, const std::vector<VkImageView>& views) const {
  std::vector<VkFramebufferAttachmentImageInfo> images;
  images.reserve(attachments_.size());
  for (const Attachment& attachment : attachments_)
    images.push_back({.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENT_IMAGE_INFO,
                      .usage = attachment.image.usage,
                      .width = attachment.image.extent.width,
                      .height = attachment.image.extent.height,
                      .layerCount = attachment.image.layers,
                      .viewFormatCount = 1,
                      .pViewFormats = &attachment.image.format});
  const VkFramebufferAttachmentsCreateInfo described{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO,
                                                     .attachmentImageInfoCount = countOf(images),
                                                     .pAttachmentImageInfos = images.data()};
  const bool imageless = style_ == PassStyle::Imageless;
  return device_.create(vkCreateFramebuffer, vkDestroyFramebuffer,
                        {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                         .pNext = imageless ? &described : nullptr,
                         .flags = imageless ? VkFramebufferCreateFlags{VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT} : 0U,
                         .renderPass = renderPass,
                         .attachmentCount = countOf(views),
                         .pAttachments = imageless ? nullptr : views.data(),
                         .width = area().extent.width,
                         .height = area().extent.height,
                         .layers = 1});
}

void Pass::recordSubpasses(Commands& commands) const {
  std::vector<VkImageView> views;
  std::vector<VkClearValue> clears;
  for (const Attachment& attachment : attachments_) {
    views.push_back(attachment.image.view);
    clears.push_back(attachment.clear);
  }
  const bool second = style_ == PassStyle::RenderPass2;
  VkRenderPass renderPass = second ? makeRenderPass<Version2>() : makeRenderPass<Version1>();
  const VkRenderPassAttachmentBeginInfo lateViews{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO,
                                                  .attachmentCount = countOf(views),
                                                  .pAttachments = views.data()};
  const VkRenderPassBeginInfo info{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                   .pNext = style_ == PassStyle::Imageless ? &lateViews : nullptr,
                                   .renderPass = renderPass,
                                   .framebuffer = makeFramebuffer(renderPass, views),
                                   .renderArea = area(),
                                   .clearValueCount = countOf(clears),
                                   .pClearValues = clears.data()};
  const VkSubpassEndInfo end{.sType = VK_STRUCTURE_TYPE_SUBPASS_END_INFO};

  VkCommandBuffer handle = commands.commandBuffer();
  for (uint32_t subpass = 0; subpass < sections_.size(); ++subpass) {
    const Section& section = sections_[subpass];
    const VkSubpassBeginInfo begin{
        .sType = VK_STRUCTURE_TYPE_SUBPASS_BEGIN_INFO,
        .contents = section.secondaries ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS : VK_SUBPASS_CONTENTS_INLINE};
    if (subpass == 0)
      second ? vkCmdBeginRenderPass2(handle, &info, &begin) : vkCmdBeginRenderPass(handle, &info, begin.contents);
    else
      second ? vkCmdNextSubpass2(handle, &begin, &end) : vkCmdNextSubpass(handle, begin.contents);
    Target target = targetOf(section);
    target.renderPass = renderPass;
    target.subpass = subpass;
    recordSteps(commands, section, target, 0);
  }
  second ? vkCmdEndRenderPass2(handle, &end) : vkCmdEndRenderPass(handle);
}

}  // namespace vkscope::scenes
