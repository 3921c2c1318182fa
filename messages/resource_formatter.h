#pragma once

#include <absl/container/node_hash_map.h>
#include <allot/translate.h>

#include <string>
#include <vector>

namespace allot {

// Writes the canonical text of Resource messages. It caches them by address, so one that many
// fields alias is formatted once. The messages must outlive the formatter.
class ResourceFormatter {
 public:
  void Append(const ResourceMessages& messages, std::string& text);

 private:
  struct Item {
    std::string kind;
    std::string text;
  };

  absl::node_hash_map<const v1::Resource*, Item> items_;
  // Reused, to avoid allocations.
  ResourceSpec spec_;
  std::vector<const Item*> sorted_;
};

}  // namespace allot
