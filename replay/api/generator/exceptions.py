"""What vk.xml cannot say. Each entry names a member as Type.member."""

# Pointers that may hold garbage when the specification ignores them. Each type here has a dropIgnored overload in
# replay/api/ignored.cpp. The generator stops at a `noautovalidity` pointer that is in neither this list nor the next.
SOMETIMES_IGNORED = {
    "VkBufferCreateInfo": ["pQueueFamilyIndices"],
    "VkCustomResolveCreateInfoEXT": ["pColorAttachmentFormats"],
    "VkDescriptorSetLayoutBinding": ["pImmutableSamplers"],
    "VkFramebufferCreateInfo": ["pAttachments"],
    "VkGraphicsPipelineCreateInfo": [
        "pStages",
        "pVertexInputState",
        "pInputAssemblyState",
        "pTessellationState",
        "pViewportState",
        "pRasterizationState",
        "pMultisampleState",
        "pDepthStencilState",
        "pColorBlendState",
    ],
    "VkImageCompressionControlEXT": ["pFixedRateFlags"],
    "VkImageCreateInfo": ["pQueueFamilyIndices"],
    "VkPhysicalDeviceImageDrmFormatModifierInfoEXT": ["pQueueFamilyIndices"],
    "VkPipelineColorBlendStateCreateInfo": ["pAttachments"],
    "VkPipelineDiscardRectangleStateCreateInfoEXT": ["pDiscardRectangles"],
    "VkPipelineMultisampleStateCreateInfo": ["pSampleMask"],
    "VkPipelineRenderingCreateInfo": ["pColorAttachmentFormats"],
    "VkPipelineViewportStateCreateInfo": ["pViewports", "pScissors"],
    "VkRenderingAttachmentInfo": ["resolveImageView"],
    "VkSwapchainCreateInfoKHR": ["pQueueFamilyIndices"],
    "VkWriteDescriptorSet": ["pImageInfo", "pBufferInfo", "pTexelBufferView"],
}

# `noautovalidity` pointers that are null or valid for their whole length. Handles need no entry: one that the layer
# does not know is recorded as null.
SAFE = {
    "VkAttachmentSampleCountInfoAMD.pColorAttachmentSamples",
    "VkCommandBufferBeginInfo.pInheritanceInfo",  # Only the layer knows the level; it clears this on a primary.
    "VkRenderPassBeginInfo.pClearValues",
    "VkRenderingAreaInfo.pColorAttachmentFormats",
    "VkRenderingAttachmentLocationInfo.pColorAttachmentLocations",
    "CmdBeginTransformFeedbackEXT.pCounterBuffers",
    "CmdBindTransformFeedbackBuffersEXT.pSizes",
    "CmdClearColorImage.pColor",
    "CmdDrawMultiEXT.pVertexInfo",
    "CmdDrawMultiIndexedEXT.pIndexInfo",
    "CmdEndTransformFeedbackEXT.pCounterBuffers",
    "FreeCommandBuffers.pCommandBuffers",
    "FreeDescriptorSets.pDescriptorSets",
}

# Pointers that are recorded as null, beside callbacks and untyped pointers with no length.
DROPPED = {
    "GetPipelinePropertiesEXT.pPipelineProperties",  # Typed only by what it holds.
    "VkDeviceCreateInfo.ppEnabledLayerNames",  # Ignored by the specification.
    "VkLayerSettingEXT.pValues",  # Typed by a sibling, and of no use to a replay.
}

# Handles that are recorded but do not keep their object's record alive, or the chains would grow without end.
WEAK = {"oldSwapchain", "pipelineCache", "basePipelineHandle", "validationCache", "deferredOperation"}

# The length of each inner array of a pointer to pointers, where vk.xml gives only the outer one. `s` is the owner.
INNER_LENGTH = {
    "ppBuildRangeInfos": "s.pInfos ? s.pInfos[frame.index].geometryCount : 0",
    "ppMaxPrimitiveCounts": "s.pInfos ? s.pInfos[frame.index].geometryCount : 0",
}
