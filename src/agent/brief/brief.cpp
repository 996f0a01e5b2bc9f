#include "agent/brief/brief.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/brief/template.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

constexpr size_t shown_attempts = 12;
constexpr size_t max_summary_in_brief = 600;
constexpr size_t max_verdict_in_brief = 12000;

/// Later lines of an item are indented, so that an agent's words cannot pass for a part of the brief.
std::string bullets(const Strings& items) {
  Strings lines;
  for (const auto& item : items) lines.push_back("- " + replace_all(std::string(trim(item)), "\n", "\n  "));
  return join(lines, "\n");
}

std::string flag_text(bool value) { return value ? "yes" : ""; }

std::string dim_text(const Dim& dim) {
  if (dim.derived) return fmt::format("{} = {}", dim.name, dim.derived->text());
  Strings values;
  for (const int64_t value : dim.values) values.push_back(std::to_string(value));
  if (!values.empty()) return fmt::format("{} in {{{}}}", dim.name, join(values, ", "));
  const std::string step = dim.multiple_of > 1 ? fmt::format(" in multiples of {}", dim.multiple_of) : "";
  return fmt::format("{} from {} to {}{}", dim.name, dim.min, dim.max, step);
}

std::string sizes_text(const Operator& op) {
  Strings parts;
  for (const Dim& dim : op.dims) parts.push_back(dim_text(dim));
  for (const Expression& constraint : op.constraints) parts.push_back("always " + constraint.text());
  return join(parts, "; ");
}

std::string cases_text(const Operator& op) {
  Strings cases;
  for (const Sizes& sizes : op.cases) {
    Strings parts;
    for (const auto& [name, value] : sizes) parts.push_back(name + "=" + value.text());
    cases.push_back(join(parts, " "));
  }
  return join(cases, "; ");
}

std::string tensor_text(const Tensor& tensor) {
  Strings shape;
  for (const Expression& size : tensor.shape) shape.push_back(size.text());
  const char* role = std::array{"read", "write all of it", "update in place"}.at(static_cast<size_t>(tensor.role));
  std::string text = fmt::format("`{}` [{}]: {}", tensor.name, join(shape, ", "), role);
  if (tensor.dtype) text += fmt::format("; {}", traits(*tensor.dtype).name);
  if (tensor.range) text += fmt::format("; from {} to {}", tensor.range->low.text(), tensor.range->high.text());
  if (tensor.when) text += fmt::format("; null unless {}", tensor.when->text());
  return text;
}

std::string history_text(const std::vector<Tried>& history) {
  Strings items;
  const size_t first = history.size() - std::min(history.size(), shown_attempts);
  if (first > 0) items.push_back(fmt::format("({} earlier attempts are left out)", first));
  for (size_t i = first; i < history.size(); ++i) {
    const Tried& tried = history[i];
    std::string item = fmt::format("Attempt {} ({}): {}", tried.attempt, tried.role, tried.outcome);
    if (!tried.summary.empty()) item += "\nIts author said: " + head(tried.summary, max_summary_in_brief);
    items.push_back(item);
  }
  return bullets(items);
}

std::string verdict_text(const std::optional<Verification>& verification) {
  return verification ? head(trim(describe(*verification)), max_verdict_in_brief) : "";
}

TemplateValues operator_values(const Operator& op, Direction direction) {
  Strings dtypes;
  for (const Dtype dtype : op.dtypes) dtypes.emplace_back(traits(dtype).name);
  Strings tensors;
  for (const Tensor& tensor : op.signature(direction).tensors) tensors.push_back(tensor_text(tensor));
  const bool forward = direction == Direction::forward;
  const Source source = forward ? op.source.value_or(Source{}) : Source{};
  return {{"op", op.name},
          {"description", std::string(trim(op.description))},
          {"class", op.op_class},
          {"gradient", flag_text(!forward)},
          {"dtypes", join(dtypes, ", ")},
          {"several_dtypes", flag_text(dtypes.size() > 1)},
          {"tensors", bullets(tensors)},
          {"sizes", sizes_text(op)},
          {"cases", cases_text(op)},
          {"reference", op.reference},
          {"source", source.path},
          {"forbidden_names", join(source.forbid, ", ")},
          {"allowed_symbols", join(op.allowed_symbols, ", ")},
          {"compute", op.precision.compute},
          {"deterministic", flag_text(op.determinism == Determinism::required)},
          {"threads", op.threads > 0 ? std::to_string(op.threads) : ""},
          {"min_ratio", forward && op.min_ratio ? fmt::format("{}", *op.min_ratio) : ""}};
}

}  // namespace

std::string render_brief(const std::string& text, const std::string& origin, const BriefFacts& facts) {
  TemplateValues values = operator_values(facts.op, facts.direction);
  values.insert({{"target", facts.target.name},
                 {"target_brief", std::string(trim(facts.target.language_named(facts.language).brief))},
                 {"mode", facts.mode},
                 {"mode_brief", std::string(trim(facts.mode_brief))},
                 {"role", facts.role},
                 {"attempt", std::to_string(facts.attempt)},
                 {"verdict", verdict_text(facts.last)},
                 {"correct", flag_text(facts.last && facts.last->correct())},
                 {"best", verdict_text(facts.best)},
                 {"history", history_text(facts.history)},
                 {"approach", facts.approach},
                 {"notice", facts.notice},
                 {"advice", ""},  // nothing fills it, but users' templates may name it
                 {"lessons", bullets(facts.lessons)}});
  return fill_template(text, origin, values);
}

void check_brief(const std::string& text, const std::string& origin) { render_brief(text, origin, {}); }

}  // namespace opsmith
