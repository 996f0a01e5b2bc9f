#include "measure/lane/link.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "util/base/interrupt.h"
#include "util/base/text.h"

namespace opsmith {
namespace {

/// A message is its length in this many decimal digits, then its bytes. An empty one is a sign of life.
constexpr size_t length_digits = 10;
constexpr int64_t max_message_bytes = int64_t{1} << 30U;
constexpr size_t max_chatter_bytes = size_t{1} << 20U;
constexpr double pulse_seconds = 2;

}  // namespace

Link::Link(int input, int output, double silence_seconds)
    : input_(input), output_(output), silence_seconds_(silence_seconds) {
  for (const int fd : {input, output}) fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

void Link::send(const std::string& message) {
  outgoing_ += fmt::format("{:{}}", message.size(), length_digits) + message;
  since_sent_ = {};
}

bool Link::pump(double seconds, int wake) {
  std::array<pollfd, 3> fds{{{input_, POLLIN, 0}, {outgoing_.empty() ? -1 : output_, POLLOUT, 0}, {wake, POLLIN, 0}}};
  wait_for_fds(fds, std::min({seconds, pulse_seconds, silence_seconds_}));
  if (fds[0].revents != 0) {
    std::array<char, 65536> chunk;
    const ssize_t size = read(input_, chunk.data(), chunk.size());
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) throw LinkLost("the connection was closed");
    if (size > 0) incoming_.append(chunk.data(), static_cast<size_t>(size));
    since_heard_ = {};
  }
  if (fds[1].revents != 0) {
    const ssize_t size = write(output_, outgoing_.data(), outgoing_.size());
    // Nobody reads any more, but what they last wrote may still say why.
    if (size < 0 && errno != EAGAIN && errno != EINTR) outgoing_.clear();
    if (size > 0) outgoing_.erase(0, static_cast<size_t>(size));
  }
  if (since_heard_.seconds() > silence_seconds_)
    throw LinkLost(fmt::format("nothing was heard for {:.0f} seconds", silence_seconds_));
  return fds[2].revents != 0;
}

std::string Link::await_greeting() {
  for (;; pump(pulse_seconds, -1)) {
    const size_t start = incoming_.find(greeting_prefix);
    const size_t end = incoming_.find('\n', start);
    if (end != std::string::npos) {
      std::string words = incoming_.substr(0, end).substr(start + greeting_prefix.size());
      incoming_.erase(0, end + 1);
      return words;
    }
    if (incoming_.size() > max_chatter_bytes) throw SurroundingsError("the login there prints without end");
  }
}

std::optional<std::string> Link::take_message() {
  while (incoming_.size() >= length_digits) {
    const auto length = parse_integer(trim(std::string_view(incoming_).substr(0, length_digits)));
    if (!length || *length < 0 || *length > max_message_bytes)
      throw LinkLost("something else wrote to the worker's connection");
    const auto size = static_cast<size_t>(*length);
    if (incoming_.size() < length_digits + size) break;
    std::string message = incoming_.substr(length_digits, size);
    incoming_.erase(0, length_digits + size);
    if (size > 0) return message;
  }
  return std::nullopt;
}

std::optional<std::string> Link::receive(double seconds, int wake) {
  for (const Stopwatch waited;;) {
    if (auto message = take_message()) return message;
    if (outgoing_.empty() && since_sent_.seconds() >= pulse_seconds) send("");
    if (waited.seconds() >= seconds || pump(seconds - waited.seconds(), wake)) return std::nullopt;
  }
}

void Link::flush() {
  while (!outgoing_.empty()) pump(pulse_seconds, -1);
}

}  // namespace opsmith
