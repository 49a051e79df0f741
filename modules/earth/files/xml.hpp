// XML files, through pugixml. Elements are known by their names without a namespace's prefix.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace seiche::earth::detail {

/// Keeps its file open. One that was not found is false, and has no children and no text.
class XmlElement {
 public:
  /// The root. Throws InputError for a damaged file.
  static XmlElement read(const std::filesystem::path& path);

  explicit operator bool() const { return node_ != nullptr; }
  std::string_view name() const;
  std::vector<XmlElement> children(std::string_view name) const;
  /// The first at a path such as "depth/value".
  XmlElement operator[](std::string_view path) const;
  /// Both without blanks at their ends.
  std::string text() const;
  std::string attribute(const char* name) const;
  /// Nothing if the element is absent or empty; throws for other text than a finite number.
  std::optional<double> find_number(std::string_view path) const;
  /// Throws if it is absent too.
  double number(std::string_view path) const;
  /// "file:line", to begin a message.
  std::string where() const;

 private:
  struct Document;
  XmlElement(std::shared_ptr<const Document> document, void* node)
      : document_(std::move(document)), node_(node) {}

  std::shared_ptr<const Document> document_;
  void* node_;
};

}  // namespace seiche::earth::detail
