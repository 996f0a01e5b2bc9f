#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace opsmith {

/// The parts of `[scheme://][login@]host[:port][/path][?query]`, as they are written. Any text can be split, so
/// each caller checks the parts by its own rules, and words its own errors.
struct Url {
  /// Where the '@' that ends the login is looked for.
  enum class Login {
    before_path,  ///< as the standard says, so that a path or a query may hold an '@'
    anywhere,     ///< for a text in which somebody may have left a password's '/' or '?' unescaped
  };

  static Url split(std::string_view text, Login search = Login::before_path);

  /// Nothing if there is no port, or it is not a number from 1 to 65535.
  std::optional<int> port_number() const;
  /// The login's halves, with their %-escapes decoded.
  std::string user() const;
  std::string password() const;

  std::optional<std::string> scheme;
  std::optional<std::string> login;  ///< "user" or "user:password"
  std::string host;                  ///< without the brackets of an IPv6 address
  bool has_brackets = false;
  std::optional<std::string> port;
  std::string path;  ///< empty, or from its first slash
  std::optional<std::string> query;
};

}  // namespace opsmith
