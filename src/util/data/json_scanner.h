#pragma once

#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>

#include "util/data/json.h"

namespace opsmith {

/// Runs the library's event parser over a text, and knows how far it has come. The library tells a handler that
/// only for an error of syntax, but a handler needs the place for its own refusals too.
class JsonScanner {
 public:
  explicit JsonScanner(std::string_view text) : text_(text), reached_(text.data()) {}

  /// Sends the text's events to a handler with the methods of nlohmann::json_sax. False once that has refused one.
  template <class Handler>
  bool scan(Handler& handler) {
    return Json::sax_parse(Cursor{std::to_address(text_.begin()), &reached_},
                           Cursor{std::to_address(text_.end()), &reached_}, &handler);
  }

  /// During the event of a key or a string, this counts up to its closing quote, and with it.
  size_t bytes_read() const { return static_cast<size_t>(reached_ - text_.data()); }
  /// The offset of the byte at which a scan has stopped.
  size_t last_offset() const { return bytes_read() > 0 ? bytes_read() - 1 : 0; }

 private:
  struct Cursor {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = const char&;

    const char& operator*() const { return *at; }
    Cursor& operator++() {
      *reached = ++at;
      return *this;
    }
    bool operator==(const Cursor& other) const { return at == other.at; }

    const char* at;
    const char** reached;
  };

  std::string_view text_;
  const char* reached_;
};

/// "not valid JSON: CAUSE", for the error that a handler's `parse_error` is given.
std::string syntax_error_words(const Json::exception& error);

}  // namespace opsmith
