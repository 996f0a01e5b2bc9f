#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <variant>

#include "util/fs/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace opsmith::kb {

/// Owns a connection to SQLite. Every failure is a SurroundingsError, and closing undoes an open transaction.
class Database {
 public:
  using Parameter = std::variant<int64_t, std::string_view>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int64_t integer(int column) const;
    /// Valid until the next row.
    std::string_view text(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  explicit Database(const fs::path& file);

  /// Runs one statement, whose ? marks take the parameters.
  void run(const char* sql, std::initializer_list<Parameter> parameters = {},
           const std::function<void(const Row&)>& visit = {}) const;

 private:
  void require(bool holds) const;

  fs::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace opsmith::kb
