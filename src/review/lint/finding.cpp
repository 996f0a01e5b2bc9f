#include "review/lint/finding.h"

#include <fmt/core.h>

#include <cctype>

#include "util/data/json.h"

namespace opsmith::review {
namespace {

std::string file_uri(const fs::path& file) {
  std::string uri = file.is_absolute() ? "file://" : "";
  for (const unsigned char byte : file.native()) {
    const bool plain = std::isalnum(byte) != 0 || byte == '/' || byte == '.' || byte == '-' || byte == '_';
    uri += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

}  // namespace

Json findings_json(const Findings& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json item{{"check", finding.check_name()}, {"file", finding.file}, {"line", finding.line}};
    if (!finding.mode.empty()) item["mode"] = finding.mode;
    if (!finding.func.empty()) item["func"] = finding.func;
    item["detail"] = finding.detail;
    list.push_back(std::move(item));
  }
  return list;
}

std::string findings_text(const Findings& findings) {
  std::string text;
  for (const Finding& finding : findings)
    text += fmt::format("{}:{}: {}: {}\n", finding.file, finding.line, finding.check_name(), finding.detail);
  return text;
}

Json findings_sarif(const Findings& findings, const fs::path& root) {
  Json run;
  Json& driver = run["tool"]["driver"];
  driver["name"] = "opsmith lint";
  for (const CheckText& check : check_texts) {
    Json& rule = driver["rules"].emplace_back();
    rule["id"] = check.name;
    rule["shortDescription"]["text"] = check.rule;
  }
  run["results"] = Json::array();
  for (const Finding& finding : findings) {
    Json& result = run["results"].emplace_back();
    result["ruleId"] = finding.check_name();
    result["ruleIndex"] = static_cast<int>(finding.check);
    result["level"] = "error";
    result["message"]["text"] = finding.detail;
    Json& place = result["locations"][0]["physicalLocation"];
    place["artifactLocation"]["uri"] = file_uri((root / finding.file).lexically_normal());
    place["region"]["startLine"] = finding.line;
  }
  return {
      {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}, {"runs", Json::array({run})}};
}

}  // namespace opsmith::review
