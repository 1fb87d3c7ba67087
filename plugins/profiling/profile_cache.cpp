#include "plugins/profiling/profile_cache.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "replay/base/process.h"
#include "replay/trace/hash.h"

namespace vkscope::plugins {
namespace {

constexpr const char* kSuffix = ".profile-cache";
// To be raised when the fields below, or what they mean, change.
constexpr uint32_t kLayout = 1;
constexpr size_t kMostProfiles = 8;
// A trace ends with its index, which has the hash of every chunk.
constexpr uint64_t kTailBytes = 1 << 20;

// One list of fields serves both ways.
void visit(auto& archive, engine::Measurement& row) {
  archive(row.node, row.queue, row.isolatedNs, row.overlappedNs, row.overlappedStartNs, row.timedAmong, row.translated,
          row.whyNoTime, row.whyNoCounters);
  for (std::optional<uint64_t>& counter : row.counters) {
    bool present = counter.has_value();
    archive(present);
    if (present) archive(counter.emplace(counter.value_or(0)));
  }
}

void visit(auto& archive, std::pair<model::NodeIndex, std::vector<engine::Measurement>>& pass) {
  archive(pass.first, pass.second);
}

void visit(auto& archive, Measured& measured) {
  engine::Measurements& passes = measured.passes;
  std::vector<std::pair<model::NodeIndex, std::vector<engine::Measurement>>> commands(measured.commands.begin(),
                                                                                      measured.commands.end());
  archive(measured.device, measured.driver, measured.software, measured.choices, measured.askedForOverlap,
          measured.warnings, passes.rows, passes.wholeNs, passes.whyNoTimes, passes.whyNoOverlap,
          passes.whyNoStatistics, passes.whyNoSamplesPassed, commands);
  measured.commands = {commands.begin(), commands.end()};
}

// Appends values to `written`, or, when it is given bytes, takes them from those.
class Archive {
 public:
  Archive() = default;
  explicit Archive(ByteSpan bytes) : unread_(bytes) {}

  void operator()(auto&... values) { (pass(values), ...); }

  Bytes written;

 private:
  template <class T>
  void pass(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      uint8_t byte = value;
      pass(byte);
      value = byte != 0;
    } else if constexpr (std::is_arithmetic_v<T>) {
      passBytes(&value, sizeof value);
      if constexpr (std::is_floating_point_v<T>)
        if (!(std::abs(value) < 1e18)) fail(ErrorCode::Io, "a time is out of range");
    } else if constexpr (requires { value.emplace_back(); } || std::is_same_v<T, std::string>) {
      uint64_t count = value.size();
      pass(count);
      // It grows as it is read, so a wrong count allocates no more than the file can fill.
      for (uint64_t index = 0; index < count; ++index) {
        if (index == value.size()) value.push_back({});
        pass(value[index]);
      }
    } else {
      visit(*this, value);
    }
  }

  void passBytes(void* place, size_t size) {
    if (!unread_) {
      written.resize(written.size() + size);
      std::memcpy(&written[written.size() - size], place, size);
      return;
    }
    if (unread_->size() < size) fail(ErrorCode::Io, "the cache ends early");
    std::memcpy(place, unread_->data(), size);
    unread_ = unread_->subspan(size);
  }

  std::optional<ByteSpan> unread_;
};

// A cache may come with a trace from anywhere, so its nodes are checked before anything indexes the tree with them.
bool fitsTree(const model::Tree& tree, const Measured& measured) {
  const auto isPass = [&](model::NodeIndex node) { return node < tree.size() && passAround(tree, node) == node; };
  model::NodeIndex last = model::kRoot;
  for (const engine::Measurement& row : measured.passes.rows)
    if (row.node <= std::exchange(last, row.node) || !isPass(row.node)) return false;
  for (const auto& [pass, rows] : measured.commands)
    for (const engine::Measurement& row : rows)
      if (row.node >= tree.size() || passAround(tree, row.node) != pass) return false;
  return true;
}

// Writing would follow a link, and the user has not named this file.
bool isPlainOrAbsent(const std::string& path) {
  std::error_code unknown;
  const std::filesystem::file_type type = std::filesystem::symlink_status(path, unknown).type();
  return type == std::filesystem::file_type::regular || type == std::filesystem::file_type::not_found;
}

}  // namespace

ProfileCache::ProfileCache(const model::Model& model, const std::string& tracePath) : model_(model) {
  std::error_code noFolder;
  path_ = std::filesystem::absolute(tracePath + kSuffix, noFolder);
  if (const auto folder = environmentVariable("VKSCOPE_PROFILE_CACHE"))
    path_ = std::filesystem::absolute(
        text("{}/{:016x}{}", *folder, trace::checksumOf(bytesOf(path_.data(), path_.size())), kSuffix), noFolder);
}

std::string ProfileCache::stamp() const {
  const File& file = model_.reader().file();
  const uint64_t size = file.size();
  Bytes tail(std::min(size, kTailBytes));
  file.readAt(size - tail.size(), tail.data(), tail.size());
  return text("vkscope {} profiles, layout {}, of {} bytes that end in {:016x}", VKSCOPE_VERSION, kLayout, size,
              trace::checksumOf(tail));
}

std::vector<Measured> ProfileCache::read() const try {
  const File file = File::openToRead(path_);
  uint64_t checksum = 0;
  if (file.size() < sizeof checksum || file.size() > UINT32_MAX) return {};
  Bytes bytes(file.size() - sizeof checksum);
  file.readAt(0, bytes.data(), bytes.size());
  file.readAt(bytes.size(), &checksum, sizeof checksum);
  if (checksum != trace::checksumOf(bytes)) return {};

  Archive archive(bytes);
  std::string stamped;
  std::vector<Measured> profiles;
  archive(stamped);
  if (stamped == stamp()) archive(profiles);
  std::erase_if(profiles, [&](const Measured& each) { return !fitsTree(model_.tree(), each); });
  return profiles;
} catch (const Error&) {
  return {};
}

void ProfileCache::store(const Measured& measured) const try {
  if (!isPlainOrAbsent(path_)) return;
  std::vector<Measured> profiles{measured};
  for (Measured& other : read()) {
    if (profiles.size() == kMostProfiles || (other.device == measured.device && other.driver == measured.driver))
      continue;
    std::erase_if(other.choices,
                  [&](const std::string& choice) { return std::ranges::count(measured.choices, choice); });
    profiles.push_back(std::move(other));
  }
  Archive archive;
  std::string stamped = stamp();
  archive(stamped, profiles);
  uint64_t checksum = trace::checksumOf(archive.written);
  archive(checksum);
  writeWholeFile(path_, archive.written);
} catch (const Error&) {
  return;
}

}  // namespace vkscope::plugins
