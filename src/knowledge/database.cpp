#include "knowledge/database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include "util/base/error.h"

namespace opsmith::kb {

int64_t Database::Row::integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Database::Row::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(const fs::path& file) : file_(file), connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(file.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  require(status == SQLITE_OK);
}

void Database::require(bool holds) const {
  if (!holds) throw SurroundingsError(fmt::format("{}: {}", file_.string(), sqlite3_errmsg(connection_.get())));
}

void Database::run(const char* sql, std::initializer_list<Parameter> parameters,
                   const std::function<void(const Row&)>& visit) const {
  sqlite3_stmt* statement = nullptr;
  require(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr) == SQLITE_OK);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int place = 0;
  for (const Parameter& parameter : parameters) {
    const auto* text = std::get_if<std::string_view>(&parameter);
    ++place;
    require(SQLITE_OK == (text != nullptr
                              ? sqlite3_bind_text64(statement, place, text->data(), text->size(), nullptr, SQLITE_UTF8)
                              : sqlite3_bind_int64(statement, place, std::get<int64_t>(parameter))));
  }
  for (int status = sqlite3_step(statement); status != SQLITE_DONE; status = sqlite3_step(statement)) {
    require(status == SQLITE_ROW);
    if (visit) visit(Row(statement));
  }
}

}  // namespace opsmith::kb
