# Finds what vkscope is built on. environment.yml and `dev` name the packages.
find_package(Threads REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_package(Vulkan 1.3 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PNG REQUIRED)
find_program(VKSCOPE_GLSLANG NAMES glslang glslangValidator REQUIRED)
find_file(VKSCOPE_VK_XML vk.xml HINTS ${Vulkan_INCLUDE_DIR}/../share/vulkan/registry REQUIRED)
find_path(VKSCOPE_SPIRV_INCLUDE spirv/unified1/spirv.h REQUIRED)
find_path(VKSCOPE_XXHASH_INCLUDE xxhash.h REQUIRED)
find_path(VKSCOPE_ZSTD_INCLUDE zstd.h REQUIRED)
find_path(VKSCOPE_LIBDW_INCLUDE elfutils/libdwfl.h REQUIRED)
find_library(VKSCOPE_LIBDW dw REQUIRED)
# Static, because the layer must need nothing but glibc.
find_library(VKSCOPE_ZSTD libzstd.a REQUIRED)

# Debian's httplib is a compiled library, which pkg-config describes. Otherwise the header is used alone, since its CMake
# package would link TLS and compression, which a server on loopback has no use for.
find_path(VKSCOPE_HTTPLIB_INCLUDE httplib.h REQUIRED)
add_library(httplib::httplib INTERFACE IMPORTED)
target_include_directories(httplib::httplib INTERFACE ${VKSCOPE_HTTPLIB_INCLUDE})
if(NOT EXISTS ${VKSCOPE_HTTPLIB_INCLUDE}/../conda-meta)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(httplib QUIET IMPORTED_TARGET cpp-httplib)
  target_link_libraries(httplib::httplib INTERFACE $<TARGET_NAME_IF_EXISTS:PkgConfig::httplib>)
endif()
