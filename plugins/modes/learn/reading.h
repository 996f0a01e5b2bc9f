#pragma once

// What the reader is given: the source that the options name, and the topic.

#include <string>

#include "knowledge/scan.h"
#include "plugin/action.h"

namespace opsmith::learn {

/// What lessons are scanned against.
kb::Material material_of(const PhaseInfo& phase);

/// An InputError unless --source has code, and little enough to be copied for an agent.
void require_readable_source(const ModeOptions& options);

/// The source as module/, and the public headers as public/ unless they are too many.
FileTree reading_of(const kb::Material& material);

/// What the manifest's `topics` has for --topic, or for its first. An unknown one is an InputError.
std::string topic_words(const Document& manifest, const ModeOptions& options);

}  // namespace opsmith::learn
