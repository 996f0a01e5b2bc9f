#include "reading.h"

#include <fmt/core.h>

namespace opsmith::learn {
namespace {

/// Of what is copied into an agent's folder.
constexpr uintmax_t max_module_mib = 32;
constexpr size_t max_module_files = 4096;

Strings values_of(const ModeOptions& options, const std::string& name) {
  return options.contains(name) ? options.at(name) : Strings{};
}

kb::Material named_material(const ModeOptions& options) {
  const Strings source = values_of(options, "source");
  if (source.empty()) throw InputError("a mode that delivers lessons needs --source: the module to read");
  return {.source = source.front(), .public_folders = values_of(options, "public")};
}

bool fits_a_turn(const std::vector<kb::CorpusFile>& files) {
  uintmax_t bytes = 0;
  for (const kb::CorpusFile& file : files) bytes += file.bytes;
  return bytes <= max_module_mib << 20U && files.size() <= max_module_files;
}

std::vector<kb::CorpusFile> module_files(const kb::Material& material) {
  std::vector<kb::CorpusFile> files = material.source_files();
  if (fits_a_turn(files)) return files;
  throw InputError({material.source}, fmt::format("holds more than the limit of {} files or {} MiB: name one module",
                                                  max_module_files, max_module_mib));
}

/// The scan reads only text, so a binary file could carry names past it.
void add_text_files(const std::string& folder, const std::vector<kb::CorpusFile>& files, FileTree& reading) {
  for (const kb::CorpusFile& file : files) {
    std::string text = read_file(file.path);
    if (!text.contains('\0')) reading.emplace(folder + "/" + file.name, std::move(text));
  }
}

}  // namespace

kb::Material material_of(const PhaseInfo& phase) {
  kb::Material material = named_material(phase.options);
  material.target = phase.target;
  material.sandbox = phase.sandbox;
  return material;
}

void require_readable_source(const ModeOptions& options) { module_files(named_material(options)); }

FileTree reading_of(const kb::Material& material) {
  FileTree reading;
  add_text_files("module", module_files(material), reading);
  if (const auto files = material.public_files(); fits_a_turn(files)) add_text_files("public", files, reading);
  return reading;
}

std::string topic_words(const Document& manifest, const ModeOptions& options) {
  const Strings asked = values_of(options, "topic");
  Strings known;
  for (const auto& [name, words] : manifest["topics"].entries()) {
    if (asked.empty() || name == asked.front()) return words.text();
    known.push_back(name);
  }
  if (!asked.empty()) throw InputError("--topic: " + unknown_name("topic", asked.front(), known));
  return "";
}

}  // namespace opsmith::learn
