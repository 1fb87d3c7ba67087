// Keeps a trace's profiles, one for each device and driver, in a file beside it.
#pragma once

#include "plugins/profiling/measured.h"

namespace vkscope::plugins {

// It never fails: a file that is missing, damaged, of another trace or of another version holds nothing, and one that
// cannot be written stays as it is. The model must outlive it.
class ProfileCache {
 public:
  ProfileCache(const model::Model& model, const std::string& tracePath);

  // The newest first.
  std::vector<Measured> read() const;
  // In the place of the one for the same device and driver.
  void store(const Measured& measured) const;

 private:
  std::string stamp() const;

  const model::Model& model_;
  std::string path_;
};

}  // namespace vkscope::plugins
