/* A C program that marks two stretches of its six submits, and prints what vkscope.h answers. */
#include <stdio.h>
#include <vkscope.h>
#include <vulkan/vulkan_core.h>

#define SAY(call) printf("%d", call)

static VkQueue queue;

static void submit(int times) {
  const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO};
  while (times-- > 0) vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE);
}

int main(void) {
  const float priority = 1;
  const VkInstanceCreateInfo instanceInfo = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
  const VkDeviceQueueCreateInfo queueInfo = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkDeviceCreateInfo deviceInfo = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queueInfo};
  VkInstance instance;
  VkPhysicalDevice physical;
  VkDevice device;
  uint32_t count = 1;

  printf("early ");
  SAY(vkscopeBeginCapture());
  if (vkCreateInstance(&instanceInfo, NULL, &instance) < 0 || vkEnumeratePhysicalDevices(instance, &count, &physical) < 0 ||
      vkCreateDevice(physical, &deviceInfo, NULL, &device) < 0)
    return 1;
  vkGetDeviceQueue(device, 0, 0, &queue);

  submit(1);
  for (int stretch = 1; stretch <= 2; ++stretch) {
    printf(", begin ");
    SAY(vkscopeIsCapturing());
    SAY(vkscopeBeginCapture());
    SAY(vkscopeBeginCapture());
    SAY(vkscopeIsCapturing());
    submit(stretch);
    printf(" end ");
    SAY(vkscopeEndCapture());
    SAY(vkscopeEndCapture());
    SAY(vkscopeIsCapturing());
    submit(1);
  }
  printf("\n");

  vkDeviceWaitIdle(device);
  vkDestroyDevice(device, NULL);
  vkDestroyInstance(instance, NULL);
  return 0;
}
