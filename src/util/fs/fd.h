#pragma once

#include <string_view>
#include <utility>

namespace opsmith {

/// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void close();

 private:
  int fd_ = -1;
};

struct Pipe {
  Pipe();
  Fd read_end;
  Fd write_end;
};

/// Two connected sockets that keep the boundaries of messages.
std::pair<Fd, Fd> message_socket_pair();

/// False if the write failed; errno then has the cause.
bool write_all(int fd, std::string_view bytes);

/// A file in memory that holds `bytes`, positioned at its start.
Fd memory_file(std::string_view bytes);

}  // namespace opsmith
