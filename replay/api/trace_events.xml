<?xml version="1.0" encoding="UTF-8"?>
<!-- What the layer adds to a trace beside the program's own calls, in vk.xml's notation, so that the same tables and
     the same walker serve. An event's members are part of the file format: to change one, add a new event. -->
<registry>
  <types>
    <type category="struct" name="TraceHash">
      <member><type>uint64_t</type> <name>low</name></member>
      <member><type>uint64_t</type> <name>high</name></member>
    </type>
    <type category="struct" name="TraceRange">
      <member><type>uint64_t</type> <name>offset</name></member>
      <member><type>uint64_t</type> <name>size</name></member>
    </type>
    <type category="enum" name="TraceCause"/>
    <type category="enum" name="TraceEvidence"/>
  </types>

  <enums name="TraceCause" type="enum">
    <enum value="0" name="TRACE_CAUSE_INITIAL" comment="The contents have been so since the capture began."/>
    <enum value="1" name="TRACE_CAUSE_FIRST_USE" comment="As first used; the host may have written them lately."/>
    <enum value="2" name="TRACE_CAUSE_HOST_WRITE"/>
  </enums>
  <enums name="TraceEvidence" type="enum">
    <enum value="0" name="TRACE_EVIDENCE_LAST_CONTENTS" comment="At the end, or just before destruction."/>
    <enum value="1" name="TRACE_EVIDENCE_MAPPED" comment="What the GPU wrote to mapped memory."/>
    <enum value="2" name="TRACE_EVIDENCE_PRESENTED"/>
    <enum value="3" name="TRACE_EVIDENCE_LAST_IMAGE" comment="The image written last."/>
  </enums>

  <commands>
    <command comment="Never a record: the origin of a call that restores state, which the program did not make here.">
      <proto><type>void</type> <name>traceSetup</name></proto>
      <param><type>uint32_t</type> <name>reserved</name></param>
    </command>
    <command comment="The first event.">
      <proto><type>void</type> <name>traceBegin</name></proto>
      <param len="null-terminated">const <type>char</type>* <name>pProgram</name></param>
      <param len="null-terminated">const <type>char</type>* <name>pScope</name></param>
      <param><type>uint32_t</type> <name>firstFrame</name></param>
      <param><type>uint32_t</type> <name>firstSubmit</name></param>
    </command>
    <command comment="Follows the device's creation record.">
      <proto><type>void</type> <name>traceDevice</name></proto>
      <param><type>VkDevice</type> <name>device</name></param>
      <param><type>uint32_t</type> <name>instanceVersion</name></param>
      <param>const <type>VkPhysicalDeviceProperties</type>* <name>pProperties</name></param>
      <param>const <type>VkPhysicalDeviceMemoryProperties</type>* <name>pMemory</name></param>
      <param len="null-terminated">const <type>char</type>* <name>pDriver</name></param>
      <param><type>uint32_t</type> <name>queueFamilyCount</name></param>
      <param len="queueFamilyCount">const <type>VkQueueFamilyProperties</type>* <name>pQueueFamilies</name></param>
    </command>
    <command comment="Where a buffer or an image is bound. A swapchain's image has no memory.">
      <proto><type>void</type> <name>tracePlacement</name></proto>
      <param><type>VkObjectType</type> <name>objectType</name></param>
      <param objecttype="objectType"><type>uint64_t</type> <name>resource</name></param>
      <param optional="true"><type>VkDeviceMemory</type> <name>memory</name></param>
      <param><type>TraceRange</type> <name>range</name></param>
      <param><type>VkBool32</type> <name>swapchain</name></param>
    </command>
    <command comment="A label that was open on the queue when the capture began; outermost first.">
      <proto><type>void</type> <name>traceOpenLabel</name></proto>
      <param><type>VkQueue</type> <name>queue</name></param>
      <param><type>VkBool32</type> <name>inCommandBuffer</name></param>
      <param len="null-terminated">const <type>char</type>* <name>pName</name></param>
    </command>
    <command comment="From here on the command buffer holds these records.">
      <proto><type>void</type> <name>traceRecording</name></proto>
      <param><type>VkCommandBuffer</type> <name>commandBuffer</name></param>
      <param><type>TraceHash</type> <name>content</name></param>
    </command>
    <command comment="The content holds the ranges' bytes, one range after another.">
      <proto><type>void</type> <name>traceBufferContents</name></proto>
      <param><type>VkBuffer</type> <name>buffer</name></param>
      <param><type>TraceCause</type> <name>cause</name></param>
      <param><type>uint32_t</type> <name>rangeCount</name></param>
      <param len="rangeCount">const <type>TraceRange</type>* <name>pRanges</name></param>
      <param><type>TraceHash</type> <name>content</name></param>
    </command>
    <command comment="Before an image's first use: each subresource's layout, by aspect, then mip, then layer.">
      <proto><type>void</type> <name>traceImageLayouts</name></proto>
      <param><type>VkImage</type> <name>image</name></param>
      <param><type>uint32_t</type> <name>layoutCount</name></param>
      <param len="layoutCount">const <type>VkImageLayout</type>* <name>pLayouts</name></param>
    </command>
    <command comment="The content holds one subresource's texels, tightly packed.">
      <proto><type>void</type> <name>traceImageContents</name></proto>
      <param><type>VkImage</type> <name>image</name></param>
      <param><type>TraceCause</type> <name>cause</name></param>
      <param><type>VkImageSubresource</type> <name>subresource</name></param>
      <param><type>TraceHash</type> <name>content</name></param>
    </command>
    <command comment="What the program really had here: as a content, or else as a hash of each block.">
      <proto><type>void</type> <name>traceCheck</name></proto>
      <param><type>VkObjectType</type> <name>objectType</name></param>
      <param objecttype="objectType"><type>uint64_t</type> <name>resource</name></param>
      <param><type>TraceEvidence</type> <name>evidence</name></param>
      <param><type>VkImageSubresource</type> <name>subresource</name></param>
      <param><type>TraceRange</type> <name>range</name></param>
      <param optional="true">const <type>TraceHash</type>* <name>pContent</name></param>
      <param><type>uint32_t</type> <name>blockCount</name></param>
      <param len="blockCount">const <type>uint64_t</type>* <name>pBlockHashes</name></param>
    </command>
    <command comment="Follows the present or the submit that ends a frame.">
      <proto><type>void</type> <name>traceFrameEnd</name></proto>
      <param><type>uint32_t</type> <name>frame</name></param>
    </command>
    <command comment="The work may need contents of this resource that could not be stored. A note says why.">
      <proto><type>void</type> <name>traceMissingContents</name></proto>
      <param><type>VkObjectType</type> <name>objectType</name></param>
      <param objecttype="objectType"><type>uint64_t</type> <name>resource</name></param>
    </command>
    <command comment="The program's stack at the next call or command, innermost first. Also inside recordings.">
      <proto><type>void</type> <name>traceCallSite</name></proto>
      <param><type>uint32_t</type> <name>addressCount</name></param>
      <param len="addressCount">const <type>uint64_t</type>* <name>pAddresses</name></param>
    </command>
    <command comment="A file of code that the program had loaded.">
      <proto><type>void</type> <name>traceModule</name></proto>
      <param len="null-terminated">const <type>char</type>* <name>pPath</name></param>
      <param><type>uint64_t</type> <name>bias</name></param>
    </command>
    <command comment="One of the functions that an address is in; inlined ones come first.">
      <proto><type>void</type> <name>traceSourceFrame</name></proto>
      <param><type>uint64_t</type> <name>address</name></param>
      <param len="null-terminated">const <type>char</type>* <name>pFunction</name></param>
      <param len="null-terminated">const <type>char</type>* <name>pFile</name></param>
      <param len="null-terminated">const <type>char</type>* <name>pModule</name></param>
      <param><type>uint32_t</type> <name>line</name></param>
      <param><type>VkBool32</type> <name>inProject</name></param>
    </command>
    <command comment="The device address that the program was given for a buffer or an acceleration structure.">
      <proto><type>void</type> <name>traceAddress</name></proto>
      <param><type>VkObjectType</type> <name>objectType</name></param>
      <param objecttype="objectType"><type>uint64_t</type> <name>object</name></param>
      <param><type>uint64_t</type> <name>address</name></param>
    </command>
    <command comment="The shader group handles that the program was given, from group 0; zeros where it did not ask.">
      <proto><type>void</type> <name>traceGroupHandles</name></proto>
      <param><type>VkPipeline</type> <name>pipeline</name></param>
      <param><type>uint32_t</type> <name>byteCount</name></param>
      <param len="byteCount">const <type>uint8_t</type>* <name>pBytes</name></param>
    </command>
    <command comment="The last build before the capture. The content holds the bytes that those addresses had then.">
      <proto><type>void</type> <name>traceStructureContents</name></proto>
      <param><type>VkAccelerationStructureKHR</type> <name>structure</name></param>
      <param>const <type>VkAccelerationStructureBuildGeometryInfoKHR</type>* <name>pInfo</name></param>
      <param><type>uint32_t</type> <name>buildRangeCount</name></param>
      <param len="buildRangeCount">const <type>VkAccelerationStructureBuildRangeInfoKHR</type>* <name>pBuildRanges</name></param>
      <param><type>uint32_t</type> <name>rangeCount</name></param>
      <param len="rangeCount">const <type>TraceRange</type>* <name>pRanges</name></param>
      <param><type>TraceHash</type> <name>content</name></param>
    </command>
    <command comment="An extension or a feature that the device has, and that the layer kept from the program.">
      <proto><type>void</type> <name>traceHidden</name></proto>
      <param len="null-terminated">const <type>char</type>* <name>pName</name></param>
    </command>
    <command comment="Something that the trace lacks, in words for the user.">
      <proto><type>void</type> <name>traceNote</name></proto>
      <param len="null-terminated">const <type>char</type>* <name>pText</name></param>
    </command>
    <command comment="Where one plane of a disjoint image is bound.">
      <proto><type>void</type> <name>tracePlanePlacement</name></proto>
      <param><type>VkImage</type> <name>image</name></param>
      <param><type>VkDeviceMemory</type> <name>memory</name></param>
      <param><type>TraceRange</type> <name>range</name></param>
    </command>
    <command comment="What the program had mapped of an allocation when the capture began; it may be empty.">
      <proto><type>void</type> <name>traceMapping</name></proto>
      <param><type>VkDeviceMemory</type> <name>memory</name></param>
      <param><type>TraceRange</type> <name>range</name></param>
    </command>
    <command comment="The last frame before the capture whose work could reach the resource; zero when none did.">
      <proto><type>void</type> <name>traceEarlierUse</name></proto>
      <param><type>VkObjectType</type> <name>objectType</name></param>
      <param objecttype="objectType"><type>uint64_t</type> <name>resource</name></param>
      <param><type>uint32_t</type> <name>frame</name></param>
    </command>
    <command comment="A resource or an allocation that was destroyed before the capture, but that another object names.">
      <proto><type>void</type> <name>traceGone</name></proto>
      <param><type>VkObjectType</type> <name>objectType</name></param>
      <param objecttype="objectType"><type>uint64_t</type> <name>object</name></param>
    </command>
  </commands>
</registry>
