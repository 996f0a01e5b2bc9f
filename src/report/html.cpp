// Others' text reaches the page in two ways only: packed, for a script that makes text nodes of it, and
// escaped, for a reader without scripts. The page's policy lets no other script run and nothing load.

#include "report/html.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <zlib.h>

#include <array>

#include "report/site.h"
#include "util/base/interrupt.h"
#include "util/base/markup.h"
#include "util/base/parallel.h"
#include "util/data/enum_name.h"
#include "util/data/json.h"
#include "util/fs/file_tree.h"
#include "util/fs/paths.h"

namespace opsmith::report {
namespace {

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string base64(const unsigned char* bytes, size_t size) {
  std::vector<unsigned char> text(size / 3 * 4 + 5);
  const int length = EVP_EncodeBlock(text.data(), bytes, static_cast<int>(size));
  return {text.begin(), text.begin() + length};
}

/// Each document is deflated alone, so that opening a report unpacks only the operator that is looked at.
std::string packed_element(const std::string& id, std::string_view json) {
  uLongf size = compressBound(json.size());
  std::vector<unsigned char> deflated(size);
  if (compress(deflated.data(), &size, bytes_of(json), json.size()) != Z_OK)
    throw SurroundingsError("cannot compress the report: out of memory");
  return fmt::format("<script type=\"text/plain\" id=\"{}\">{}</script>\n", id, base64(deflated.data(), size));
}

std::string policy_hash(std::string_view source) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(bytes_of(source), source.size(), digest.data());
  return "'sha256-" + base64(digest.data(), digest.size()) + "'";
}

std::string escaped(const std::string& text) { return escape_markup(printable(text)); }

std::string plain_table(const batch::BatchSummary& summary) {
  std::string html =
      "<table><tr><th>Operator<th>Status<th>Time<th>Speed-up<th>Baseline<th>Of ceiling<th>Cost<th>Note\n";
  for (const batch::OpRow& op : summary.ops) {
    html += fmt::format("<tr><td>{}<td>{}<td>{}<td>{}<td>{}<td>{}<td>${:.2f}<td>{}\n", escaped(op.name),
                        enum_name(op.status), op.us ? format_microseconds(*op.us) : "",
                        op.ratio ? fmt::format("{:.2f}x", *op.ratio) : "", escaped(op.against.value_or("")),
                        op.share_of_ceiling ? fmt::format("{:.0f}%", 100 * *op.share_of_ceiling) : "", op.dollars,
                        escaped(head(op.reason, 300)));
  }
  return html + "</table>";
}

/// All of the page but its data, which may follow it.
std::string page_start(const std::string& title, const std::string& without_scripts, bool live) {
  std::string style;
  std::string script = "'use strict';\n";
  for (const auto& [name, text] : read_tree(resource_dir() / "report"))
    (name.ends_with(".css") ? style : script) += text;
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src {}; style-src {}; img-src data:; )"
                     R"(connect-src {}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{} · opsmith</title>
<style>{}</style>
<script>{}</script>
<body>
<noscript><main><p class="banner">Plots, gates and diffs need JavaScript.</p>{}</main></noscript>
)",
                     policy_hash(script), policy_hash(style), live ? "'self'" : "'none'", escaped(title), style, script,
                     without_scripts);
}

}  // namespace

WrittenReport write_report(const std::vector<fs::path>& folders, const fs::path& file) {
  if (fs::is_directory(file)) throw InputError({file}, "is a folder; name the file to write");
  const Index index = Site(folders).index();
  const size_t count = index.places.size();
  if (count == 0 && index.kind != Index::Kind::batch)
    throw InputError({folders.front()}, "is not a workspace or a batch, and holds no workspace");

  Strings elements(count);
  WrittenReport written{.operators = count, .problems = Strings(count)};
  parallel_for(count, usable_cores().size(), [&](size_t i) {
    throw_if_interrupted();
    const RunDocument run = run_document(index.places[i], Allowance::among(count));
    elements[i] = packed_element(fmt::format("run-{}", i), run.json);
    written.problems[i] = run.problem;
  });
  std::erase(written.problems, "");

  std::string html = page_start(index.summary.name, plain_table(index.summary), false) +
                     packed_element("index", index_document(index));
  for (std::string& element : elements) html += std::exchange(element, {});
  write_file(file, html);
  written.bytes = html.size();
  return written;
}

std::string live_page() { return page_start("Live", "", true); }

}  // namespace opsmith::report
