// A Vulkan program that does what its arguments say, in order, so that a test can make it stop or die at any point.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

VkInstance instance;
VkDevice device;
VkQueue queue;
VkCommandPool pool;

void check(VkResult result) {
  if (result == VK_SUCCESS) return;
  fprintf(stderr, "launch_subject: a Vulkan call gave %d\n", result);
  exit(99);
}

#define EXTENSION(name) reinterpret_cast<PFN_##name>(vkGetInstanceProcAddr(instance, #name))

void createInstance() {
  const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .enabledExtensionCount = 1,
                                  .ppEnabledExtensionNames = &extension};
  check(vkCreateInstance(&info, nullptr, &instance));
}

void createDevice() {
  createInstance();
  uint32_t count = 1;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  vkEnumeratePhysicalDevices(instance, &count, &physical);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queueInfo{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queueInfo};
  check(vkCreateDevice(physical, &info, nullptr, &device));
  vkGetDeviceQueue(device, 0, 0, &queue);
  const VkCommandPoolCreateInfo poolInfo{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  check(vkCreateCommandPool(device, &poolInfo, nullptr, &pool));
}

VkDebugUtilsLabelEXT labelOf(const char* name) {
  return {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name};
}

void submit(const char* group, bool endsFrame) {
  const VkCommandBufferAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device, &allocation, &commands));
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin));
  const VkDebugUtilsLabelEXT label = labelOf(group);
  EXTENSION(vkCmdBeginDebugUtilsLabelEXT)(commands, &label);
  EXTENSION(vkCmdEndDebugUtilsLabelEXT)(commands);
  const VkDebugUtilsLabelEXT frameEnd = labelOf("vr-marker,frame_end,type,application");
  if (endsFrame) EXTENSION(vkCmdInsertDebugUtilsLabelEXT)(commands, &frameEnd);
  check(vkEndCommandBuffer(commands));
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  check(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
  check(vkQueueWaitIdle(queue));
}

void crash() {
  const rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);
  abort();
}

// From now on no file can grow.
void fillDisk() {
  const rlimit nothing{};
  setrlimit(RLIMIT_FSIZE, &nothing);
}

// Lives on only if the launcher keeps the signal from us.
void signalLauncher(int signal) {
  kill(getppid(), signal);
  sleep(30);
}

// Says so, and waits for a line of input, which it repeats.
void stopForInput() {
  printf("paused %d\n", getpid());
  fflush(stdout);
  std::string line;
  for (char letter = 0; read(STDIN_FILENO, &letter, 1) == 1 && letter != '\n';) line += letter;
  if (!line.empty()) printf("read %s\n", line.c_str());
}

void tidyUp() {
  if (device) vkDestroyCommandPool(device, pool, nullptr);
  if (device) vkDestroyDevice(device, nullptr);
  if (instance) vkDestroyInstance(instance, nullptr);
}

// Mesa's exit handler would wait for threads that only the parent has.
void leaveFork() {
  tidyUp();
  _exit(0);
}

// The child goes on with the words. The parent waits for it, and gives the place of the next "exit".
int forkAt(int index, char** words) {
  fflush(stdout);
  if (fork() == 0) return index;
  wait(nullptr);
  while (std::string(words[index]) != "exit") ++index;
  return index;
}

}  // namespace

int main(int argc, char** argv) {
  int status = 0;
  for (int index = 1; index < argc; ++index) {
    const std::string word = argv[index];
    const std::string value = word.substr(word.find('=') + 1);
    const VkDebugUtilsLabelEXT label = labelOf(value.c_str());
    if (word == "instance") createInstance();
    if (word == "device") createDevice();
    if (word == "submit" || word == "frame") submit("work", word == "frame");
    if (word.starts_with("group=")) submit(value.c_str(), false);
    if (word.starts_with("begin=")) EXTENSION(vkQueueBeginDebugUtilsLabelEXT)(queue, &label);
    if (word == "end") EXTENSION(vkQueueEndDebugUtilsLabelEXT)(queue);
    if (word == "locale" && setlocale(LC_ALL, "")) printf("%'.1f\n", 1000.5);
    if (word == "disk-full") fillDisk();
    if (word == "crash") crash();
    if (word == "kill") raise(SIGKILL);
    if (word == "pause") stopForInput();
    if (word == "fork") index = forkAt(index, argv);
    if (word == "exit") leaveFork();
    if (word.starts_with("say=")) puts(value.c_str());
    if (word.starts_with("signal=")) signalLauncher(std::stoi(value));
    if (word.starts_with("status=")) status = std::stoi(value);
  }
  tidyUp();
  return status;
}
