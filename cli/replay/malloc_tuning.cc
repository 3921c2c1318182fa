#include "cli/replay/malloc_tuning.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace allot::cli {
namespace {

size_t GetMemoryLimit() {
  auto max_value = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const int resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) {
      max_value = std::min<size_t>(max_value, limit.rlim_cur);
    }
  }
  return max_value;
}

}  // namespace

void TuneMalloc() {
  constexpr int kMebibyte = 1 << 20;
  // The actors swap threads, and free each other's messages. In one heap, what either frees is
  // reused, and never goes back to the system only to be faulted in again.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_MXFAST, 0);
  mallopt(M_TOP_PAD, 4 * kMebibyte);
  mallopt(M_TRIM_THRESHOLD, -1);

  // The heap's start, as yet untouched, gets huge pages, which spare a tenth of a large replay.
  constexpr size_t kHugePage = size_t{2} * kMebibyte;
  const size_t size = GetMemoryLimit() / 4 / kHugePage * kHugePage;
  void* start = std::aligned_alloc(kHugePage, size);
  if (start != nullptr) madvise(start, size, MADV_HUGEPAGE);
  std::free(start);
}

}  // namespace allot::cli
