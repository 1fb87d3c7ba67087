// A headless renderer to capture and debug. docs/demo.md describes its frame.
#include <png.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>

#include "demo/options.h"

namespace {

void writePng(const std::string& path, std::span<const std::byte> pixels, VkExtent2D size) {
  png_image image{.version = PNG_IMAGE_VERSION, .width = size.width, .height = size.height, .format = PNG_FORMAT_RGBA};
  if (png_image_write_to_file(&image, path.c_str(), 0, pixels.data(), 0, nullptr) == 0)
    throw std::runtime_error("could not write " + path + ": " + image.message);
}

void writeRaw(const std::string& path, std::span<const std::byte> pixels) {
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(pixels.data()), static_cast<std::streamsize>(pixels.size()));
  if (!file.flush()) throw std::runtime_error("could not write " + path + ": " + std::strerror(errno));
}

void run(const demo::Options& options) {
  gpu::Device device("vkscope-demo");
  demo::Renderer renderer(device, options.size, options.debris, options.halos);
  const bool saves = !options.png.empty() || !options.raw.empty();
  for (uint32_t frame = 1; frame <= options.frames; ++frame) renderer.render(saves && frame == options.frames);
  const std::span<const std::byte> pixels = renderer.finish();

  if (!options.png.empty()) writePng(options.png, pixels, options.size);
  if (!options.raw.empty()) writeRaw(options.raw, pixels);
  std::cout << "Rendered " << options.frames << (options.frames == 1 ? " frame" : " frames") << " of "
            << options.size.width << "x" << options.size.height << " on " << device.properties().deviceName << ".\n";
  if (options.timing)
    std::cout << "Recording: " << std::fixed << std::setprecision(3)
              << renderer.recordingTime().count() / options.frames << " ms a frame\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (const auto options = demo::parseOptions(argc, argv)) run(*options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "vkscope-demo: " << error.what() << "\n";
  return 2;
}
