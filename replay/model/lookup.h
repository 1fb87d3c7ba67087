// Turns what a user types for a resource, and for a part of an image, into what the model knows.
#pragma once

#include <optional>
#include <string_view>

#include "replay/model/model.h"

namespace vkscope::model {

// By id ("image12" or "12"), by debug name, or by slot ("color0", "depth", "stencil", "resolve0") of the render pass
// at the node, which with no node is the trace's last. Fails with InvalidParams, listing the candidates.
struct NamedResource {
  const Resource* resource = nullptr;
  VkImageSubresource subresource{};  // Of an image: where the slot's view begins, else the first.
  uint32_t slice = 0;                // The same, in a 3D image.
  uint32_t slotLayers = 0;           // How many layers or slices that view has. Zero unless a slot was named.
};
NamedResource lookUpResource(const Model& model, std::string_view name, std::optional<NodeIndex> at);

// An attachment of a subpass, under the name that users give it.
struct Slot {
  std::string name;
  NamedResource image;
  VkAttachmentLoadOp loadOp = VK_ATTACHMENT_LOAD_OP_LOAD;
  VkAttachmentStoreOp storeOp = VK_ATTACHMENT_STORE_OP_STORE;
};
// Of the render pass around the node, else of the last one inside it: colours, resolves, depth, stencil.
std::vector<Slot> slotsAt(const Model& model, NodeIndex at);

// Applies the user's choice of mip, layer and aspect ("color", "depth", "stencil", "plane0" and so on) to an image.
// Fails with InvalidParams for one that it does not have, or for a buffer.
void chooseSubresource(const Model& model, NamedResource& named, std::optional<uint32_t> mip,
                       std::optional<uint32_t> layer, std::optional<std::string_view> aspect);

// "depth", "mip 2, layer 1"; empty for the only subresource of an image, and for a buffer.
std::string describeSubresource(const Resource& resource, const VkImageSubresource& subresource);

// The texels of one subresource, in a row-major, tightly packed block.
struct TexelLayout {
  VkFormat format = VK_FORMAT_UNDEFINED;  // Of the aspect: see api::formatOfAspect.
  VkExtent3D extent{};
};
TexelLayout texelLayout(const Resource& image, const VkImageSubresource& subresource);

}  // namespace vkscope::model
