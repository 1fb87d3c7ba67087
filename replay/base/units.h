// Counts, sizes and times as people read them.
#pragma once

#include <cstdint>
#include <string>

namespace vkscope {

// "10,000"
std::string grouped(uint64_t number);

// "512 B", "1.5 KiB", "120.0 MiB"
std::string humanBytes(uint64_t bytes);

// "850 ns", "1.25 ms", "31.4 s"
std::string humanTime(double ns);

}  // namespace vkscope
