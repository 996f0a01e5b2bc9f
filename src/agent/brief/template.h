#pragma once

#include <map>
#include <string>

namespace opsmith {

using TemplateValues = std::map<std::string, std::string>;

/// Fills a Mustache template with raw text. A section shows if its value is not empty, and {{> name}}
/// stands for briefs/parts/name.md. An unknown key, even in a section that does not show, is an
/// InputError that names `origin` and the line.
std::string fill_template(const std::string& text, const std::string& origin, const TemplateValues& values);

}  // namespace opsmith
