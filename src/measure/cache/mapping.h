#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "util/fs/files.h"

namespace opsmith {

/// Owns a mapping. That of a file is shared, covers all of it and has its pages already in place.
class Mapping {
 public:
  Mapping() = default;
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  /// Empty if the file cannot be opened.
  static Mapping of_file(const fs::path& file);
  /// Zeroed memory of this process alone, in huge pages where the system has them.
  static Mapping anonymous(size_t size);
  /// Gives `fd` this size, and maps it for writing.
  static Mapping resizing(int fd, size_t size);

  std::byte* data() const { return bytes_.data(); }
  size_t size() const { return bytes_.size(); }

 private:
  Mapping(int fd, size_t size, int protection);
  std::span<std::byte> bytes_;
};

}  // namespace opsmith
