#include "modules/earth/files/xml.hpp"

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>

#include "core/base/error.hpp"
#include "core/base/gzip.hpp"
#include "core/base/text.hpp"

namespace seiche::earth::detail {
namespace {

constexpr std::uint64_t max_xml_bytes = std::uint64_t{4} << 30;

pugi::xml_node node_of(void* node) {
  return pugi::xml_node(static_cast<pugi::xml_node_struct*>(node));
}

}  // namespace

struct XmlElement::Document {
  std::string where(std::ptrdiff_t offset) const {
    return formatted("{}:{}", path,
                     1 + (std::ranges::lower_bound(line_ends, offset) - line_ends.begin()));
  }

  std::filesystem::path path;
  std::string bytes;  // which the tree points into
  std::vector<std::ptrdiff_t> line_ends;
  pugi::xml_document tree;
};

XmlElement XmlElement::read(const std::filesystem::path& path) {
  const auto document = std::make_shared<Document>();
  document->path = path;
  std::string& bytes = document->bytes = read_unpacked(path, max_xml_bytes);
  for (std::size_t at = 0; (at = bytes.find('\n', at)) != std::string::npos; ++at)
    document->line_ends.push_back(static_cast<std::ptrdiff_t>(at));
  const pugi::xml_parse_result result =
      document->tree.load_buffer_inplace(bytes.data(), bytes.size());
  if (!result) {
    throw InputError("{}: the XML is cut off or damaged ({}); fetch the file again",
                     document->where(result.offset), to_lower(result.description()));
  }
  return {document, document->tree.document_element().internal_object()};
}

std::string_view XmlElement::name() const {
  const std::string_view whole = node_of(node_).name();
  return whole.substr(whole.find(':') + 1);
}

std::vector<XmlElement> XmlElement::children(std::string_view name) const {
  std::vector<XmlElement> found;
  for (const pugi::xml_node node : node_of(node_).children()) {
    XmlElement child(document_, node.internal_object());
    if (child.name() == name) found.push_back(std::move(child));
  }
  return found;
}

XmlElement XmlElement::operator[](std::string_view path) const {
  const std::size_t slash = path.find('/');
  const std::vector<XmlElement> found = children(path.substr(0, slash));
  if (found.empty()) return {document_, nullptr};
  return slash == std::string_view::npos ? found[0] : found[0][path.substr(slash + 1)];
}

std::string XmlElement::text() const { return std::string(trim(node_of(node_).child_value())); }

std::string XmlElement::attribute(const char* name) const {
  return std::string(trim(node_of(node_).attribute(name).value()));
}

std::optional<double> XmlElement::find_number(std::string_view path) const {
  const XmlElement element = (*this)[path];
  const std::string given = element.text();
  if (given.empty()) return std::nullopt;
  const auto value = parse_number(given);
  if (value && std::isfinite(*value)) return value;
  throw InputError("{}: {} should be a number, but is '{}'", element.where(), path,
                   given.substr(0, 40));
}

double XmlElement::number(std::string_view path) const {
  if (const auto value = find_number(path)) return *value;
  throw InputError("{}: this {} has no {}; add it", where(), name(), path);
}

std::string XmlElement::where() const { return document_->where(node_of(node_).offset_debug()); }

}  // namespace seiche::earth::detail
