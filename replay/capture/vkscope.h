/* Lets a program begin and end its own captures, when it runs under `vkscope capture --wait`.
 *
 *   vkscopeBeginCapture();
 *   vkQueueSubmit(queue, 1, &submit, fence);
 *   vkscopeEndCapture();
 *
 * It is C99 and C++, and there is nothing to link. With no capture layer in the process, or on a system that vkscope
 * does not run on, each function does nothing and gives 0. Any thread may call them, but not from a Vulkan callback.
 * A copy of this file works with every later vkscope. Names that end in an underscore are not for programs.
 */
#ifndef VKSCOPE_H
#define VKSCOPE_H

#include <stddef.h>

/* Rises when a function is added. */
#define VKSCOPE_API_VERSION 1

/* NOLINTBEGIN: this is C. */
enum { VKSCOPE_BEGIN_ = 1, VKSCOPE_END_ = 2, VKSCOPE_IS_CAPTURING_ = 3 };

#if defined(__linux__) && defined(__LP64__) && defined(__GNUC__)

/* The start of dl_phdr_info. <link.h> declares it and its function only to programs that define _GNU_SOURCE. */
struct VkscopeLibrary_ {
  const char* base;
  const char* path;
};
extern int vkscopeEachLibrary_(int (*)(struct VkscopeLibrary_*, size_t, void*), void*) __asm__("dl_iterate_phdr");

/* The layer takes requests at its ELF entry point, so that finding it needs no dlsym, and so no libdl. */
static inline int vkscopeFindLayer_(struct VkscopeLibrary_* library, size_t size, void* found) {
  const char* name = __builtin_strrchr(library->path, '/');
  const char* entry;
  size_t offset;
  (void)size;
  if (!name || __builtin_strcmp(name, "/libVkLayer_vkscope.so") != 0) return 0;
  __builtin_memcpy(&offset, library->base + 24, sizeof offset); /* Elf64_Ehdr.e_entry */
  entry = library->base + offset;
  __builtin_memcpy(found, &entry, sizeof entry);
  return offset != 0;
}

static inline int vkscopeAsk_(int request) {
  int (*layer)(int);
  return vkscopeEachLibrary_(vkscopeFindLayer_, &layer) ? layer(request) : 0;
}

#else

static inline int vkscopeAsk_(int request) { return request & 0; }

#endif

/* Waits until every queue is idle, and begins a capture of all the process's devices. Gives 1 if it did. Gives 0 before
 * the first vkCreateInstance, without --wait, while a capture is running, or if a queue waits for the host. */
static inline int vkscopeBeginCapture(void) { return vkscopeAsk_(VKSCOPE_BEGIN_); }

/* Waits for the captured work, and ends the capture that vkscopeBeginCapture began. Gives 1 if there was one, and it
 * has not failed. If some of that work waits for the host, the capture stays until it has run. */
static inline int vkscopeEndCapture(void) { return vkscopeAsk_(VKSCOPE_END_); }

/* Gives 1 while this process is being captured, whatever began the capture. */
static inline int vkscopeIsCapturing(void) { return vkscopeAsk_(VKSCOPE_IS_CAPTURING_); }
/* NOLINTEND */

#endif
