#include "messages/resource_formatter.h"

#include <algorithm>
#include <tuple>

namespace allot {

void ResourceFormatter::Append(const ResourceMessages& messages, std::string& text) {
  sorted_.clear();
  for (const v1::Resource& message : messages) {
    Item& item = items_[&message];
    if (item.text.empty()) {
      item = FromMessage(message, spec_).ok() ? Item{FormatKind(spec_.kind), FormatResource(spec_)}
                                              : Item{"?", "?"};
    }
    sorted_.push_back(&item);
  }
  std::ranges::sort(sorted_, {}, [](const Item* item) { return std::tie(item->kind, item->text); });
  const char* separator = "";
  for (const Item* item : sorted_) text.append(std::exchange(separator, ";")).append(item->text);
}

std::string ToText(const ResourceMessages& resources) {
  std::string text;
  ResourceFormatter().Append(resources, text);
  return text;
}

}  // namespace allot
