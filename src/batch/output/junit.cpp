#include <fmt/core.h>

#include <map>

#include "batch/output/documents.h"
#include "batch/output/wording.h"
#include "util/base/markup.h"
#include "util/data/enum_name.h"

namespace opsmith::batch {
namespace {

std::string xml_text(const std::string& text) { return escape_markup(one_line(text)); }

/// Empty for one that passed.
std::string junit_element(const OpRow& op) {
  if (op.passed) return "";
  if (op.status == Standing::not_started || op.status == Standing::waiting) return "skipped";
  return op.status == Standing::fail || op.status == Standing::below_threshold ? "failure" : "error";
}

std::string junit_case(const OpRow& op) {
  std::string text = fmt::format("    <testcase name=\"{}\" classname=\"{}.{}\" time=\"{:.3f}\">\n", xml_text(op.name),
                                 xml_text(op.target), xml_text(join(op.modes, "-")), op.seconds);
  if (const std::string element = junit_element(op); !element.empty()) {
    text +=
        fmt::format("      <{0} message=\"{1}: {2}\">{2}</{0}>\n", element, enum_name(op.status), xml_text(op.reason));
  }
  return text + fmt::format("      <system-out>{} in {}</system-out>\n    </testcase>\n", enum_name(op.status),
                            xml_text(op.workspace));
}

}  // namespace

std::string junit_summary(const BatchSummary& summary) {
  std::string cases;
  std::map<std::string, int> counts;
  for (const OpRow& op : summary.ops) {
    cases += junit_case(op);
    ++counts[junit_element(op)];
  }
  const std::string totals = fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")",
                                         xml_text(summary.name), summary.ops.size(), counts["failure"], counts["error"],
                                         counts["skipped"], summary.totals.seconds);
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite {0} timestamp="{1}">
{2}  </testsuite>
</testsuites>
)",
                     totals, xml_text(summary.started.substr(0, summary.started.find('.'))), cases);
}

}  // namespace opsmith::batch
