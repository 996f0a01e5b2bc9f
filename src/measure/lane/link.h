#pragma once

#include <optional>
#include <string>

#include "util/base/clock.h"
#include "util/base/error.h"

namespace opsmith {

/// The other end has closed the link, or has been silent for too long.
class LinkLost : public SurroundingsError {
 public:
  using SurroundingsError::SurroundingsError;
};

/// What a remote worker prints first, and so what ends the chatter of a login.
inline constexpr std::string_view greeting_prefix = "opsmith-worker: ";

/// Messages between opsmith and a remote worker, over two pipes that it does not own. While either end waits it
/// sends signs of life, so that the other can tell a long measurement from a dead network.
class Link {
 public:
  static constexpr double default_silence_seconds = 60;

  Link(int input, int output, double silence_seconds = default_silence_seconds);

  /// These only queue. Waiting for anything sends what is queued.
  void send_bare(std::string_view bytes) { outgoing_ += bytes; }
  void send(const std::string& message);

  /// Skips lines up to a greeting, and returns the rest of that line.
  std::string await_greeting();
  /// Nothing if none has come in `seconds`, or once `wake` is readable.
  std::optional<std::string> receive(double seconds, int wake = -1);
  void flush();

 private:
  /// Moves bytes both ways, and waits at most `seconds` for that. True if `wake` is readable.
  bool pump(double seconds, int wake);
  std::optional<std::string> take_message();

  int input_;
  int output_;
  double silence_seconds_;
  std::string incoming_;
  std::string outgoing_;
  Stopwatch since_heard_;
  Stopwatch since_sent_;
};

}  // namespace opsmith
