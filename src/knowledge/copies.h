#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "util/base/text.h"
#include "util/source/cpp_tokens.h"

namespace opsmith::kb {

/// The place in the source with which a lesson shares the most.
struct Copy {
  size_t tokens = 0;  ///< in runs that both have
  int line = 0;       ///< of the first of them, in the lesson
  std::string file;
  int file_line = 0;
};

/// Finds code of lessons in source, whatever its names, layout, braces and comments. It holds only the lessons'
/// runs, and the source streams past them: time grows with the source, and memory does not.
class CopyFinder {
 public:
  /// A shorter run is an idiom: the head of a loop has 13 tokens.
  static constexpr size_t run_length = 20;

  /// The lessons are Markdown.
  explicit CopyFinder(const Strings& lessons);

  /// Code that a public header has too does not count as copied, so call read_public for all headers before any
  /// read_source. Several threads may call either.
  void read_public(std::vector<CppToken> tokens);
  void read_source(const std::string& file, std::vector<CppToken> tokens);

  const Copy& copy_in(size_t lesson) const { return copies_.at(lesson); }

 private:
  /// One way to read a lesson as code.
  struct Reading {
    size_t lesson;
    std::vector<int> lines;  ///< of its tokens
  };
  /// A run that starts at these tokens of the source and of a reading.
  struct Match {
    size_t in_source;
    size_t in_reading;
  };

  void add_reading(size_t lesson, std::vector<CppToken> tokens);
  void weigh(const Reading& reading, std::span<const Match> matches, const std::string& file,
             const std::vector<CppToken>& tokens);

  std::vector<Reading> readings_;
  /// The readings that have each run, and where.
  std::unordered_map<uint64_t, std::vector<std::pair<size_t, size_t>>> places_;
  std::mutex mutex_;
  std::vector<Copy> copies_;
};

}  // namespace opsmith::kb
