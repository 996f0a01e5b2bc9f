#include "measure/cache/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/error.h"
#include "util/base/text.h"

namespace opsmith {

Mapping::Mapping(int fd, size_t size, int protection) {
  if (size == 0) return;
  void* memory = mmap(nullptr, size, protection, MAP_SHARED | MAP_POPULATE, fd, 0);
  if (memory == MAP_FAILED) throw_errno("map " + format_bytes(static_cast<double>(size)));
  bytes_ = {static_cast<std::byte*>(memory), size};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

Mapping Mapping::of_file(const fs::path& file) {
  const Fd fd(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  return fd ? Mapping(fd.get(), static_cast<size_t>(lseek(fd.get(), 0, SEEK_END)), PROT_READ) : Mapping();
}

Mapping Mapping::anonymous(size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw_errno("allocate " + format_bytes(static_cast<double>(size)));
  madvise(memory, size, MADV_HUGEPAGE);
  Mapping made;
  made.bytes_ = {static_cast<std::byte*>(memory), size};
  return made;
}

Mapping Mapping::resizing(int fd, size_t size) {
  if (ftruncate(fd, static_cast<off_t>(size)) != 0) throw_errno("allocate " + format_bytes(static_cast<double>(size)));
  return {fd, size, PROT_READ | PROT_WRITE};
}

}  // namespace opsmith
