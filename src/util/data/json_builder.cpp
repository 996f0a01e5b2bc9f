#include "util/data/json_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/base/text.h"
#include "util/data/json_scanner.h"

namespace opsmith {

Json* JsonMembers::find(const std::string& key) {
  for (size_t i = 0; i < std::min(members_.size(), max_unindexed); ++i) {
    if (members_[i].first == key) return &members_[i].second;
  }
  const auto found = index_.find(key);
  return found == index_.end() ? nullptr : &members_[found->second].second;
}

Json& JsonMembers::add(std::string key, Json value) {
  if (members_.size() >= max_unindexed) index_.emplace(key, members_.size());
  return members_.emplace_back(std::move(key), std::move(value)).second;
}

Json JsonMembers::take_object() {
  return Json::object_t(std::make_move_iterator(members_.begin()), std::make_move_iterator(members_.end()));
}

bool JsonBuilder::key(std::string& name) {
  Container& object = open_.back();
  object.awaited = object.members.find(name);
  if (object.awaited == nullptr) {
    object.awaited = &object.members.add(std::move(name), nullptr);
  } else if (repeated_ == RepeatedKeys::refuse) {
    problem_ = fmt::format("the key '{}' is given twice", head(name, 80));
  }
  return problem_.empty();
}

bool JsonBuilder::parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) {
  problem_ = syntax_error_words(error);
  return false;
}

bool JsonBuilder::put(Json value) {
  if (open_.empty()) {
    result_ = std::move(value);
  } else if (open_.back().awaited != nullptr) {
    *open_.back().awaited = std::move(value);
  } else {
    open_.back().items.push_back(std::move(value));
  }
  return true;
}

bool JsonBuilder::open() {
  static_assert(std::is_nothrow_move_constructible_v<Container>, "`awaited` must survive the growth of `open_`");
  if (open_.size() == max_depth) problem_ = fmt::format("nested deeper than {} levels", max_depth);
  open_.emplace_back();
  return problem_.empty();
}

bool JsonBuilder::close(Json whole) {
  open_.pop_back();
  return put(std::move(whole));
}

}  // namespace opsmith
