// Any text either is refused or gives resources that survive their text, their messages and
// arithmetic.
#include <allot/translate.h>
#include <glog/logging.h>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  allot::ParseQuantities(text).IgnoreError();
  allot::Catalog catalog;
  const absl::StatusOr<allot::Resources> parsed = catalog.Parse(text);
  const absl::StatusOr<allot::ResourceMessages> messages = allot::ResourcesFromText(text);
  if (!messages.ok()) return 0;
  const absl::StatusOr<allot::Resources> translated = allot::FromMessages(*messages, catalog);
  if (!translated.ok()) return 0;

  const allot::Resources& resources = *translated;
  CHECK(parsed.value() == resources);
  CHECK(catalog.Parse(resources.ToString()).value() == resources) << resources.ToString();
  allot::ResourceMessages written;
  allot::ToMessages(resources, written);
  CHECK_EQ(allot::ToText(written), resources.ToString());
  CHECK(allot::FromMessages(written, catalog).value() == resources);
  const allot::Resources scalars = resources.Without(allot::Kind::kDiscrete);
  CHECK(resources.Contains(scalars));
  CHECK(resources - scalars + scalars == resources);
  return 0;
}
